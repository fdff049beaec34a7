"""SubQ's own clauses."""
