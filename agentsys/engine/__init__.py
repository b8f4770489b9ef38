"""The search engine: one loop, and the budgets and scoring around it."""
