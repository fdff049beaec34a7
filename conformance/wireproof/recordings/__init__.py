"""Recorded traffic: finding it, reading each format into exchanges, and writing our own."""
