"""The text evaluator. It works backwards from a prompt, and is the only part of the analysis that is recursive."""
