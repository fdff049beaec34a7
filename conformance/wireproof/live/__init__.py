"""Talking to a real gateway: the target, one exchange, pacing, the budget and retries."""
