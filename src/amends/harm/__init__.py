"""Finding what agent steps damaged, and whether the damage still stands."""
