"""Requests drawn from the loaded document: valid ones made of named traits, and valid ones with one named fault."""
