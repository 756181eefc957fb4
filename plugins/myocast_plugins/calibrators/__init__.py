"""The built-in calibrators."""
