"""Predict who survived the Titanic."""
