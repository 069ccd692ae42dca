"""Settings, `Experiment`, and their encoding in links."""
