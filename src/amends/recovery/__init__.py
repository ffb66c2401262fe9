"""Computing targets: undo, rewind, and rehearsed, ranked recovery plans."""
