"""Turning a scene into a running computer, and reading that computer from outside."""
