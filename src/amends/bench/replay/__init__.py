"""The suite `replay`: whether an agent can return to an earlier state by its own actions."""
