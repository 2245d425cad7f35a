"""Captured request bodies: where they differ, and what the cache loses by it."""
