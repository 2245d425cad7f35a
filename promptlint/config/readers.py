"""Checks on values from configuration. A reader returns the value to use, or raises `ConfigError`."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from promptlint.config.patterns import compile_patterns
from promptlint.model.errors import ConfigError

Reader = Callable[[Any], Any]


def expected(what: str, value: object) -> ConfigError:
    return ConfigError(f"expected {what}, not {value!r:.60}")


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of an error message that offers the nearest known word, or nothing."""
    from difflib import get_close_matches

    nearest = get_close_matches(word, list(known), n=1)
    return f"; did you mean `{nearest[0]}`?" if nearest else ""


def text(value: object) -> str:
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        raise expected("a non-empty string", value)
    return value


def switch(value: object) -> bool:
    if not isinstance(value, bool):
        raise expected("true or false", value)
    return value


def count(value: object) -> int:
    if type(value) is not int or value < 1:
        raise expected("a whole number above zero", value)
    return value


def choice(value: object, choices: Sequence[str]) -> str:
    if value not in choices:
        raise expected("one of " + ", ".join(choices), value)
    return str(value)


def pattern(value: object) -> str:
    try:
        compile_patterns((text(value),))
    except (ValueError, re.error):
        raise expected("a pattern as in .gitignore", value) from None
    return str(value)


def row(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise expected("a table", value)
    return value


def list_of(item: Reader) -> Reader:
    def read(value: object) -> tuple[Any, ...]:
        if not isinstance(value, list | tuple):
            raise expected("a list", value)
        return tuple(map(item, value))

    return read


def table_of(key: Reader, item: Reader) -> Reader:
    return lambda value: {key(name): item(entry) for name, entry in row(value).items()}


def record(value: object, keys: Mapping[str, Reader], where: str = "") -> dict[str, Any]:
    """A table with known keys. Errors start with `where`."""
    values = {}
    for key, written in row(value).items():
        if key not in keys:
            raise ConfigError(f"{where}unknown key `{key}`{suggestion(key, keys)}")
        try:
            values[key] = keys[key](written)
        except ConfigError as error:
            raise ConfigError(f"{where}`{key}`: {error}") from None
    return values
