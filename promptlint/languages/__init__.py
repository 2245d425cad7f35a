"""Parsing, lowering, library models and edits, for each language."""
