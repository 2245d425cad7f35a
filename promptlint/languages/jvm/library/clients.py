"""The classes and constants of LLM libraries."""

import re

from promptlint.analysis.builders import objects
from promptlint.analysis.builders.rows import Builder
from promptlint.analysis.knowledge.knowledge import in_package
from promptlint.analysis.protocols import Session
from promptlint.analysis.values import holes, strings
from promptlint.analysis.values.types import Arguments, Opaque, Value
from promptlint.config.tables import load_table
from promptlint.languages.jvm.library.injection import TABLE
from promptlint.languages.jvm.library.names import without_package
from promptlint.languages.jvm.lowering.base import BLOCK
from promptlint.model.spans import Span

_MODEL = re.compile(
    r"(?:\w*Model(?:Name)?\.(?=CLAUDE|GPT|GEMINI|O\d)|(?P<koog>\w+Models\.(?:\w+\.)?))(?P<name>[A-Z]\w*\d\w*)$"
)


def constant(qualified: str, span: Span) -> Value | None:
    """`Model.CLAUDE_SONNET_4_6` and `CacheTTL.VALUE_1_H`, as they are sent."""
    if not in_package(qualified, TABLE.packages):
        return None
    if text := load_table("jvm")["builder-constants"].get(".".join(qualified.split(".")[-2:])):
        return strings.literal(text, span)
    if not (model := _MODEL.search(qualified)):
        return None
    name = re.sub(r"(?<=[a-z])(?=[A-Z\d])|(?<=GPT)(?=\d)|(?<=\d)(?=[A-Z][a-z])", "_", model["name"]).lower()
    name = name.replace("_4_o", "_4o").replace("_", "-")
    return strings.literal(f"claude-{name}" if (model["koog"] or "").startswith("Anthropic") else name, span)


def call(qualified: str, arguments: Arguments, session: Session) -> Value | None:
    name = without_package(qualified)
    if name == BLOCK:
        return objects.blank(TABLE.blank, arguments.span)
    row = TABLE.of_class(qualified)
    if row is None or "()" in name:
        return None
    return objects.made(row, name.rpartition(".")[2] if "." in name else "", arguments, session)


def _is_used(row: Builder, path: str, session: Session) -> bool:
    file = session.names.index.file(path)
    is_imported = file is not None and any(in_package(one.module, row.package) for one in file.imports)
    return is_imported or session.names.index.mentions(row.classes[0])


def shown_by(unknown: Opaque, name: str, arguments: Arguments, session: Session) -> Value | None:
    """An object of unknown origin, whose class the name of a method gives away."""
    for row in TABLE.builders:
        if name in row.shown_by and _is_used(row, arguments.span.path, session):
            built = objects.blank(row, arguments.span, holes.forget(unknown, unknown.label, unknown.span))
            return objects.method(built, name, arguments, session)
    return None
