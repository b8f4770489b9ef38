"""What is wanted of a model, how far it may change, and how well a candidate does."""
