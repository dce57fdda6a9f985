"""Recipes, the engine that runs them, and the model file."""
