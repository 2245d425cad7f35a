"""Whether an expression is a string or a list: text added to the wrong one would corrupt the request."""

import ast
import re
from collections.abc import Sequence

from promptlint.fixes import names
from promptlint.fixes.code import Site, is_string, last_name
from promptlint.model.layout import Layout

_TEXT_CALLS = ("format", "join", "strip", "str", "dumps", "render", "dedent", "replace", "read_text", "input")
_NOT_TEXT = re.compile(r"(?i)content|part|block|image|media|file|payload|body|item|attach|history|s$")
_TEXT_TYPES = re.compile(r"['\"]?str['\"]?")
_TEXT_NAMES = re.compile("(?i)question|query|text|prompt|user_input")
_LIST_NAMES = re.compile("(?i)messages|history|turns|conversation|items|list")


def is_text(site: Site, depth: int = 0) -> bool | None:
    """Whether an expression gives a string. None if nothing shows that."""
    match site.node:
        case _ if is_string(site.node):
            return True
        case ast.List() | ast.ListComp() | ast.Dict() | ast.Constant():
            return False
        case ast.BinOp(left=one, right=other) | ast.IfExp(body=one, orelse=other):
            verdicts = {is_text(site.to(one), depth), is_text(site.to(other), depth)}
            return False if False in verdicts else True if True in verdicts else None
        case ast.Call() if last_name(site.node) in _TEXT_CALLS:
            return True
        case ast.Call() if depth < 3:
            defined = [s for s in site.code.mentions(last_name(site.node)) if hasattr(s.node, "returns")]
            returns = getattr(defined[0].node, "returns", None) if len(defined) == 1 else None
            return bool(_TEXT_TYPES.fullmatch(site.to(returns).text)) if returns else None
        case ast.Name(id=name) if depth < 3:
            verdicts = {_holds_text(bound, depth) for bound in names.bindings(names.owner(site, name), name)}
            return False if False in verdicts else True if verdicts == {True} else None
    return None


def passes_for_text(site: Site, layouts: Sequence[Layout]) -> bool:
    """Failing other evidence, a variable will do, unless its name or a caller suggests a list of parts."""
    verdict = is_text(site)
    if verdict is not None:
        return verdict
    key = getattr(getattr(site.node, "slice", None), "value", "")
    users = [[block for block in layout.blocks if block.role == "user"] for layout in layouts]
    in_parts = any(len(own) > 1 and own[-1].message == own[-2].message for own in users)
    name = "" if isinstance(site.node, ast.Call) else last_name(site.node) or str(key)
    return not in_parts and bool(name) and not _NOT_TEXT.search(name) and not _is_computed(site)


def surely_text(site: Site) -> bool:
    """For a field that takes either a string or a list of messages."""
    verdict = is_text(site)
    return bool(_TEXT_NAMES.search(last_name(site.node))) if verdict is None else verdict


def surely_list(site: Site) -> bool:
    written_as = (names.only_value(site) or site).node
    operands = [written_as.left, written_as.right] if isinstance(written_as, ast.BinOp) else [written_as]
    return any(isinstance(node, ast.List) for node in operands) or bool(_LIST_NAMES.search(last_name(site.node)))


def _holds_text(binding: Site, depth: int) -> bool | None:
    if annotation := getattr(binding.node, "annotation", None) or getattr(binding.parent.node, "annotation", None):
        return bool(_TEXT_TYPES.fullmatch(binding.to(annotation).text))
    is_assigned = isinstance(binding.parent.node, ast.Assign | ast.AugAssign)
    return is_text(binding.to(getattr(binding.parent.node, "value", binding.node)), depth + 1) if is_assigned else None


def _is_computed(site: Site) -> bool:
    """Whether a variable comes from a call of unknown result, and its name does not say that it is text."""
    value = names.only_value(site)
    is_call = value is not None and isinstance(value.node, ast.Call | ast.Await)
    return is_call and not _TEXT_NAMES.search(site.text)
