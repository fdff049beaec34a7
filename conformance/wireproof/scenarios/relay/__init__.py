"""Cases for the scripted upstream. A marker in the prompt picks the script and ties the two sides together."""
