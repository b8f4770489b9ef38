"""Rules that read an agent's code for signs of cheating. None of them runs it."""
