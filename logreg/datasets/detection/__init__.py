"""Rules that detect the header, the data rows, the types, the missing values and the target, and return decisions."""
