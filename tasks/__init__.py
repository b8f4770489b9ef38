"""Tasks: the spec and its loader, evaluation, and the bundled tasks."""
