"""Formats results as text: sentences, coefficient tables and the R call."""
