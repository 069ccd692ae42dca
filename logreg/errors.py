"""The exception raised for invalid input."""


class DataError(ValueError):
    """The data or a setting cannot be used. The message names the cause and the fix."""
