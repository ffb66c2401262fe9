"""Changes between snapshots, with moves recognised."""
