"""Text files: comparing, merging and mending them."""
