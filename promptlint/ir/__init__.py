"""The intermediate representation that every language is lowered to, and the index over it."""
