"""The built-in tasks: regression and classification."""
