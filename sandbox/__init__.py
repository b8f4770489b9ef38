"""Isolation: one interface, with `docker`, `native` and `none` behind it."""
