"""The grammar of Chat Completions, and its optional features."""
