"""Pages that Amends serves on loopback, or writes to a file."""
