"""Cases for the Messages protocol."""
