"""Readers for files that are not code. They keep every position."""
