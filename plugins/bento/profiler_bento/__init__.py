"""Forecast daily boxed-lunch sales."""
