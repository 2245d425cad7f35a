"""Plain records: places, text, layouts and findings."""
