"""The result types, and one writer for each format."""
