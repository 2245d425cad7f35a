"""Finds the places that show a prompt, and follows each to its callers."""
