"""Takes the value of a template's placeholder out of the code that fills the template."""

import posixpath
import re
from collections.abc import Sequence

from promptlint.fixes import words
from promptlint.fixes.codebase import Codebase
from promptlint.fixes.cuts import Cut
from promptlint.fixes.editor import Change, TemplateField, Unfixable
from promptlint.fixes.patch import Patch
from promptlint.fixes.text_types import is_text
from promptlint.ir import nodes, shapes
from promptlint.ir.nodes import Call, Expression, Node

BY_POSITION = re.compile(r"(?<!\{)\{(?:[:!][^{}]*)?\}|(?<!%)%[-\d.]*[sdrf]")
_TAKEN_IN = re.compile(r"""\{%[-+]? *(?:include|extends|import|from) +(?:(["'])([^"']+)\1)?""")


def take_argument(patch: Patch, stops: Sequence[Node], cut: Cut, placeholder: str) -> tuple[Expression, TemplateField]:
    """`stops` is the template's way into the request. A value that the template still needs stays as well."""
    field = patch.codebase.editor(stops[0].span.path).field(placeholder)
    rest = cut.written.text[: cut.start] + cut.written.text[cut.end :]
    is_repeated = cut.written.text.count(placeholder) > 1
    for stop in stops:
        match stop:
            case Call(positional=(nodes.Literal() as key, value)) if key.text.text == placeholder:
                if _is_last_use(value, is_repeated):
                    _drop(patch, stop)
                return value, TemplateField(placeholder)
            case Call() if field and field.name and (argument := shapes.entries_of(stop).get(field.name)):
                is_named_again = _is_named(patch.codebase, field.name, rest)
                if _is_last_use(argument, is_repeated or is_named_again):
                    _remove(patch, stop, argument, rest)
                return argument, field
            case Call() | nodes.Operator(operator="%") if field and not field.name and (given := _positional(stop)):
                start = cut.written.text.index(placeholder, cut.start)
                places = [match.start() for match in BY_POSITION.finditer(cut.written.text)]
                if len(places) != len(given) or cut.written.text.count(placeholder, cut.start, cut.end) > 1:
                    break
                argument = given[places.index(start)]
                others = [one for one in given if one is not argument]
                # `% (value)` is no tuple, and so would take a value that is one apart.
                if not isinstance(stop, Call) and len(others) == 1 and not is_text(patch.codebase, others[0]):
                    break
                _remove(patch, stop, argument, rest)
                return argument, field
    raise Unfixable("its placeholder is filled by code that is not edited")


def _is_named(codebase: Codebase, name: str, template: str, depth: int = 3) -> bool:
    """Whether a template, or one that it takes in, may read a variable."""
    if re.search(rf"[{{$(] ?{name}\b|\{{[{{%][^}}]*\b{name}\b", template):
        return True
    for _, other in _TAKEN_IN.findall(template):
        paths = codebase.index.project.named(posixpath.basename(other)) if depth else []
        if not paths or any(_is_named(codebase, name, codebase.source(path).text, depth - 1) for path in paths):
            return True
    return False


def _positional(fill: Call | nodes.Operator) -> Sequence[Expression]:
    if isinstance(fill, Call):
        given = fill.positional if words.is_call_of("filling", fill) else ()
    else:
        right = fill.operands[1]
        given = right.items if isinstance(right, nodes.List) else (right,)
    return () if any(isinstance(one, nodes.Spread) for one in given) else given


def _is_last_use(argument: Node, is_still_needed: bool) -> bool:
    if is_still_needed and not all(isinstance(one, nodes.Name | nodes.Field) for one in shapes.walk(argument)):
        raise Unfixable("its value would be computed twice")
    return not is_still_needed


def _remove(patch: Patch, fill: Call | nodes.Operator, argument: Expression, rest: str) -> None:
    """A template with nothing left to fill is plain text, unless it has escapes."""
    if isinstance(fill, Call):
        is_plain = shapes.last_name(fill) == "format" and len(shapes.arguments_of(fill)) == 1 and "{" not in rest
        is_plain = is_plain and argument.parent is fill and "}" not in rest
    elif (is_plain := len(_positional(fill)) == 1) and "%" in rest:
        raise Unfixable("its placeholder is filled by code that is not edited")
    if is_plain:
        _drop(patch, fill)
    else:
        patch.remove(argument)


def _drop(patch: Patch, fill: Call | nodes.Operator) -> None:
    codebase = patch.codebase
    template = fill.operands[0] if isinstance(fill, nodes.Operator) else getattr(fill.callee, "owner", fill)
    end = codebase.marks(fill.span.path).bracketed(*codebase.extent(template))[1]
    patch.add(fill, [Change(end, codebase.extent(fill)[1])])
