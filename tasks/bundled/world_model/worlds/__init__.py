"""Learning a simulator from recorded transitions, and planning with it."""
