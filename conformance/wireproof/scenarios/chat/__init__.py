"""Cases that only Chat Completions has."""
