"""The embedded gateway and the scripted upstream. They share no rule or parser with the judge."""
