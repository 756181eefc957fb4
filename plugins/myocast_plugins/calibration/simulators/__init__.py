"""Simulators that wrap the user's own code."""
