"""The page of `amends prefs collect`. docs/collecting.md says what it promises."""
