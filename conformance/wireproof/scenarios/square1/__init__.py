"""Cases for Square1's own clauses."""
