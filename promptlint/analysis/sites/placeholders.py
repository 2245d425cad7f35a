"""System prompts that are stored with placeholders, which a table elsewhere in the project fills by their names."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from promptlint.analysis.reach.marks import Mark
from promptlint.analysis.reach.reach import Reach
from promptlint.analysis.request import Argument, Request, system_only
from promptlint.analysis.sites.site import Site, Tier
from promptlint.analysis.values import holes, strings
from promptlint.analysis.values.types import Arguments, Function, Opaque, Str, TextPart
from promptlint.ir import nodes, shapes
from promptlint.ir.scopes import File
from promptlint.model.text import Text

if TYPE_CHECKING:
    from promptlint.analysis.evaluate.session import Session

_PLACEHOLDER = re.compile(r"\{\{ *([A-Za-z_]\w*) *\}\}")


def find(file: File, reach: Reach) -> Iterator[Site]:
    for key in (key for key in file.keys if reach.knowledge.matches("system-names", key)):
        for given in filter(None, (shapes.entries_of(holder).get(key) for holder in file.keys[key])):
            texts = (text for node in shapes.walk(given) for text in shapes.texts_of(node))
            if any(_filler(name, reach) for text in texts for name in _PLACEHOLDER.findall(text)):
                yield Site(given, file.scope_of(given), Tier.FILE, partial(_read, given))


def _filler(name: str, reach: Reach) -> nodes.Expression | None:
    """The one function that is registered under a name, if it may give a clock or the like."""
    found = []
    for file in reach.index.files_with(f":{name}"):
        for word in file.words.get(name, ()):
            entry = shapes.children(word.parent)
            beside = entry[entry.index(word) + 1 :]
            beside = beside[:1] if isinstance(word.parent, nodes.Record) else beside
            found += [one for one in beside if isinstance(one, nodes.Closure)][-1:]
    return found[0] if len(found) == 1 and reach.may_hold(found[0], Mark.SOURCE) else None


def _read(given: nodes.Expression, session: Session) -> Request | None:
    def filled(match: re.Match[str], pieces: list[Text]) -> Sequence[TextPart] | None:
        place, node = strings.span_of(pieces), _filler(match[1], session.reach)
        if not node or not isinstance(function := session.on(()).evaluate(node), Function):
            return None
        unseen = Opaque("an argument", place)
        value = session.call(function, Arguments(place, more_positional=unseen, label=match[1]))
        assumption = f"`{match[0]}` is filled for each request, by the function that is registered under its name"
        return strings.embed(holes.assuming(value, assumption), place, match[1]).parts

    if not isinstance(text := holes.once_per_process(session.evaluate(given)), Str):
        return None
    return system_only(
        given.span, "a system prompt", Argument(strings.substitute(text, _PLACEHOLDER, filled), given.span), ""
    )
