"""Learning what one model takes from its clean refusals, and fitting every request to that."""
