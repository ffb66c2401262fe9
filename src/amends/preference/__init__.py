"""The rubric, and how its scores become one number."""
