"""Cases for SubQ's own clauses."""
