"""The one engine behind the command, pytest and the Python API."""
