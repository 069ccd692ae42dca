"""Forms and views of the Data page."""
