"""Plans the edits that cure findings, and proves them. Nothing here parses code or writes a file."""
