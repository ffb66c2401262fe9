"""What Amends knows about each kind of state."""
