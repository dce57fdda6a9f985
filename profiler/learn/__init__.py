"""Learners, resampling, stacking and decisions. Nothing here knows of text or files."""
