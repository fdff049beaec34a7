"""Requests derived from the loaded document: valid ones, and valid ones with one named fault."""
