"""How the JVM's names are read."""

import re

from promptlint.analysis.values import strings
from promptlint.analysis.values.types import Opaque, Str, Value

_PACKAGE = re.compile(r"(?:[a-z_][\w]*\.)+")
_GETTER = re.compile(r"(?:get|is)([A-Z])(\w*)")


class EnumConstant(Str):
    """It prints as its name, but hashes by its address."""

    __slots__ = ()


def without_package(qualified: str) -> str:
    """`LocalDate.now` for `java.time.LocalDate.now`. Wildcard imports hide the package, so the models do without."""
    package = _PACKAGE.match(qualified)
    return qualified[package.end() :] if package else qualified


def property_name(method: str) -> str:
    """`modelId` for `getModelId`. Empty for a method that is no getter."""
    found = _GETTER.fullmatch(method)
    return found[1].lower() + found[2] if found else ""


def constant_name(value: Value | None) -> str:
    """The name of a library's constant, such as `DAYS` for `ChronoUnit.DAYS`; or the text that stands for it."""
    if isinstance(value, Opaque):
        if value.foreign and "()" not in value.foreign.name:
            return value.foreign.name.rpartition(".")[2]
        value = value.default
    return strings.known_text(value) or ""
