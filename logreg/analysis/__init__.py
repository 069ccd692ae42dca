"""Analyses of a fitted model: curves, thresholds, sweeps, the cost landscape and run diagnosis."""
