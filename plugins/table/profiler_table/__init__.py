"""Classify or regress on any table."""
