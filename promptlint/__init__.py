"""A static linter for LLM prompt caching."""

# Nothing is imported here: under `python -m`, the checked project is still on `sys.path` when this runs.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from promptlint.api import ConfigError, Finding, Report, Severity, assert_cacheable, check

__all__ = ["ConfigError", "Finding", "Report", "Severity", "assert_cacheable", "check"]
__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'promptlint' has no attribute {name!r}")
    import promptlint.api

    return getattr(promptlint.api, name)
