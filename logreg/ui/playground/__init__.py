"""Widgets of the Playground page."""
