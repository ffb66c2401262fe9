"""Scaffolds: several plans for a task, a ranking, and the first plan's result."""
