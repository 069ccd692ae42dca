"""Regression diagnostics, profile likelihood intervals and marginal effects of a fitted model."""
