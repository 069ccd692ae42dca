"""Presents the checker's results: a student's run beside the lab's, and the report as HTML."""
