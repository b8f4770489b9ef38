"""Equation discovery. Agents can read the modules that task.yaml lists as public, and no other."""
