"""The acts of `amends prefs`."""
