"""Reading a programming problem, and judging a program on its tests."""
