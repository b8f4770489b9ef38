"""Atoll improves a program against an evaluator."""
