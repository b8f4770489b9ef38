"""Help with writing a task: a first version to edit, and a check that spends nothing."""
