"""Checks the rows under `traffic` in a user's configuration."""

import re
from typing import Any

from promptlint.config.model_rows import lifetime
from promptlint.config.readers import Reader, expected, pattern, record, switch, table_of, text
from promptlint.model.errors import ConfigError

MAX_COUNT = 10**15
MAX_TURNS = 10_000  # each is simulated
_LINE = re.compile(r":([0-9]{1,9})\Z")


def traffic_row(value: object) -> dict[str, Any]:
    """Raises `ConfigError`."""
    row = record(value, KEYS)
    if "path" not in row:
        raise ConfigError("each row needs a `path`")
    return row


def path_and_line(written: str) -> tuple[str, int | None]:
    line = _LINE.search(written)
    return (written[: line.start()], int(line[1])) if line else (written, None)


def _path(value: object) -> str:
    pattern(path_and_line(text(value))[0])
    return str(value)


def _whole(least: int, most: int = MAX_COUNT) -> Reader:
    def read(value: object) -> int:
        if type(value) is not int or not least <= value <= most:
            raise expected(f"a whole number, {least} {'or more' if most == MAX_COUNT else f'to {most:,}'}", value)
        return value

    return read


KEYS: dict[str, Reader] = {
    "path": _path,
    "label": table_of(text, text),
    "requests-per-month": _whole(0),
    "burst": _whole(1),
    "warm": switch,
    "ttl": lifetime,
    "changing-tokens": _whole(0),
    "output-tokens": _whole(0),
    "turns": _whole(1, MAX_TURNS),
    "tokens-per-turn": _whole(0),
}
