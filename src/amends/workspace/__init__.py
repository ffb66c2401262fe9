"""The public Workspace, and the recording and moving behind it."""
