"""Real clients: what each was measured to do, and what that means for a gateway."""
