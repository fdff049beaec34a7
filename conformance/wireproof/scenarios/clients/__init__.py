"""Requests of the shape and size that real clients send, in words of our own. They run only under --client."""
