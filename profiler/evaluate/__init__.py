"""Splitters, metrics, learning curves, plots and the HTML report."""
