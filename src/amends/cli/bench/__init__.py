"""The acts of `amends bench`, one module each, and what they share."""
