"""What only both ends can show: that a gateway relays and translates faithfully, promptly and honestly."""
