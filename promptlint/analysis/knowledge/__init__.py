"""What the tables in `rules/` say of sinks, sources and names."""
