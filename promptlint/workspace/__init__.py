"""A project's files, and the cache's storage."""
