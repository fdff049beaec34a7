"""Rules for the Messages protocol."""
