"""Selectors: which features to keep."""
