"""Schedulers compared on simulated agents. No model is involved."""
