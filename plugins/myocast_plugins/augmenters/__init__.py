"""Augmenters: more rows to learn from."""
