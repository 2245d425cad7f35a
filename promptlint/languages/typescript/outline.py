"""Where statements and comments lie, for suppression comments."""

from tree_sitter import Node

from promptlint.languages.typescript.parsing import Tree
from promptlint.model.source import SourceFile
from promptlint.model.spans import Span

_LISTS = frozenset({"program", "statement_block", "class_body", "switch_case", "switch_default"})


def statements_and_comments(source: SourceFile) -> tuple[list[Span], list[Span]]:
    tree = Tree(source)
    statements, comments = [], []
    pending = [tree.root]
    while pending:
        node = pending.pop()
        for child in node.named_children:
            if child.type == "comment":
                comments.append(tree.span(child))
            elif node.type in _LISTS and child.type != "statement_block":
                statements.append(source.span(child.start_byte, _end_of_head(child)))
            pending.append(child)
    return sorted(statements), sorted(comments)


def _end_of_head(statement: Node) -> int:
    node = statement.child_by_field_name("declaration") or statement
    body = node.child_by_field_name("body") or node.child_by_field_name("consequence")
    return body.start_byte + 1 if body and body.type.endswith(("_block", "_body")) else statement.end_byte
