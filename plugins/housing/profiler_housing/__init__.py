"""Estimate California house values."""
