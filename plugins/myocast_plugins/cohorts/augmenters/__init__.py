"""Augmenters that learn from the training rows alone."""
