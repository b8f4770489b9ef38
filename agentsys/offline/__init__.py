"""The `offline` model: a seeded program mutator that needs no key."""
