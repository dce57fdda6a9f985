"""The plugin contract, the registry of tasks, and the checks that a task must pass."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
