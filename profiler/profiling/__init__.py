"""The user-profiling task: its recipes, its estimator, and what an analyst asks of a model."""
