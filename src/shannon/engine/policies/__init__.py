"""The built-in policies. Each module has `register(registry)`, as a plugin does."""
