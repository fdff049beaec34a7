"""Square1's own clauses."""
