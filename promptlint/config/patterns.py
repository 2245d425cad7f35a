"""Path patterns in configuration, which are written as in `.gitignore`."""

import os
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


@cache
def compile_patterns(patterns: tuple[str, ...]) -> "GitIgnoreSpec":
    """Raises `ValueError` or `re.error` for a malformed pattern."""
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(
        pattern.removeprefix(".") if pattern[:2] == "./" else pattern for pattern in patterns
    )


def rebased(pattern: str, written_in: Path, start: Path) -> str:
    """A pattern that names a path from one folder, as seen from another. A bare name matches anywhere as it is."""
    target = Path(os.path.normpath(written_in / pattern))
    if "/" not in pattern.rstrip("/") or pattern.startswith(("**/", "!")) or not target.is_relative_to(start):
        return pattern
    return "/" + target.relative_to(start).as_posix()


def matches(patterns: tuple[str, ...], path: str) -> bool:
    return bool(patterns) and compile_patterns(patterns).match_file(path)
