"""Widgets and custom components that several pages use."""
