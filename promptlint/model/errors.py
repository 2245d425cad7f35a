"""Failures that are the input's fault, and that users read as one clear line."""


class ConfigError(Exception):
    """Bad configuration or options. The message names the key and the cause."""


class SourceError(Exception):
    """A file that cannot be read or parsed."""

    def __init__(self, path: str, line: int, message: str) -> None:
        super().__init__(f"{path}:{line}: {message}")
        self.path = path
        self.line = line
        self.message = message


def describe_failure(error: Exception) -> str:
    """The line for a failure that is not the input's fault."""
    return (
        f"internal error: {type(error).__name__}: {error}. "
        "This is a bug in promptlint; run the command with PROMPTLINT_DEBUG=1 for a traceback to report."
    )
