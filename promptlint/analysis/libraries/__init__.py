"""Models of frameworks and idioms that a row cannot describe."""
