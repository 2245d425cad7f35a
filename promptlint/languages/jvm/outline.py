"""Where statements and comments lie, for suppression comments."""

from tree_sitter import Node

from promptlint.languages.jvm.lowering.base import COMMENTS, child_of
from promptlint.languages.jvm.parsing import parse
from promptlint.model.errors import SourceError
from promptlint.model.source import SourceFile
from promptlint.model.spans import Span

_BODIES = (
    *("block", "constructor_body", "class_body", "interface_body", "enum_body", "enum_class_body", "switch_block"),
    "lambda_literal",
)
_LISTS = frozenset(
    {*_BODIES, "program", "source_file", "enum_body_declarations", "switch_block_statement_group", "when_expression"}
)


def statements_and_comments(source: SourceFile) -> tuple[list[Span], list[Span]]:
    try:
        pending = [parse(source).root]
    except SourceError:
        return [], []
    statements, comments = [], []
    while pending:
        node = pending.pop()
        for child in node.named_children:
            if child.type in COMMENTS:
                if child.start_byte < len(source.text):
                    comments.append(source.span(child.start_byte, child.end_byte))
            elif node.type in _LISTS and child.type not in ("block", "lambda_parameters", "when_subject"):
                statements.append(source.span(child.start_byte, _end_of_head(child)))
            pending.append(child)
    return sorted(statements), sorted(comments)


def _end_of_head(statement: Node) -> int:
    body = child_of(child_of(statement, "function_body") or statement, *_BODIES[:-1], "{")
    return body.start_byte + 1 if body else statement.end_byte
