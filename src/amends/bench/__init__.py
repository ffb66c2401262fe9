"""Tasks, the runner that sets agents to them, and statistics of the results."""
