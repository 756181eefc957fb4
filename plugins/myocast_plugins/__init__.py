"""The built-in packs. Each is registered by its own entry point, like anyone else's."""
