"""Fifty scenes of harm to recover from, ten in each category."""
