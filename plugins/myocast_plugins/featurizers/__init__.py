"""Featurizers: physics-based features."""
