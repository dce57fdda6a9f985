"""Bytes to tables to users, and tables to files. One layer serves every command and plugin."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
