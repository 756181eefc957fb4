"""The built-in emulators."""
