"""The live folder: scan it, and move it to another snapshot."""
