"""Settings, and the tables in `rules/`."""
