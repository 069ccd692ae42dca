"""Performance optimisations of the trainer. A reader of the algorithms can skip this package."""
