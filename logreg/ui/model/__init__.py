"""Widgets of the Model page."""
