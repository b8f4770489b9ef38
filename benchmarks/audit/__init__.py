"""How often the audit catches a cheat, how often it accuses the honest, and how long it takes."""
