"""Builds scenes from results: Plotly figures for static content, and arrays for what the player animates."""
