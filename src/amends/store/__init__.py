"""Objects, trees, the timeline and the journal, on disk."""
