"""The user-profiling task: its recipes, its estimator, and the tags that it gives."""
