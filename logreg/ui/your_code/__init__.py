"""The parts of the Your code page."""
