"""One package for each suite. No other part of Amends knows their tasks."""
