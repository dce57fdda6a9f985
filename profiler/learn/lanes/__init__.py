"""Compiled loops that work on sixteen linear models at once."""
