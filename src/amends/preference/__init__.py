"""The rubric, judgments of plans, the reward models that they teach, and ratings."""
