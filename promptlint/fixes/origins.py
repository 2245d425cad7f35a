"""Finds the text that a value is written into: a Python expression, or a template and the code that names it."""

import ast
import posixpath
import re
from typing import NamedTuple

from promptlint.fixes import jinja, keyed, written
from promptlint.fixes.code import Codebase, Site, Unfixable
from promptlint.fixes.cuts import Reading
from promptlint.fixes.written import Written
from promptlint.formats.data import FORMATS
from promptlint.model.spans import Span

_JINJA_SUFFIXES = (".j2", ".jinja", ".jinja2")
_DATA_SUFFIXES = tuple(FORMATS)


class Origin(NamedTuple):
    text: Written
    starts: list[Site]  # where the text starts its way through the code

    @property
    def loader(self) -> str:
        """The file that the starts are the name of."""
        path = self.text.source.path
        return "" if self.text.root or path.endswith(_DATA_SUFFIXES) else path


def origin(codebase: Codebase, span: Span) -> Origin:
    if span.path.endswith(_DATA_SUFFIXES):
        keys, text = keyed.text_at(codebase.project.source(span.path), span)
        starts = [site for name in _names_of(codebase, span.path) for site in keyed.lookups(codebase, name, keys)]
        if not starts:
            raise Unfixable(f"no code was seen to look the text up in {span.path}")
        return Origin(text, starts)
    if span.path.endswith((".py", ".ipynb")):
        code = codebase.code(span.path)
        root = written.whole_sum(code.string_around(span) or codebase.at(span))
        return Origin(written.of_expression(root), [root])
    return Origin(written.of_file(codebase.project.source(span.path)), _names_of(codebase, span.path))


def in_file(codebase: Codebase, span: Span, read: Reading) -> Origin:
    """For edits that stay within the text, so that they need not know what loads it. It may be one key's value."""
    source = codebase.project.source(span.path)
    text = written.of_file(source)
    if not span.path.endswith(_DATA_SUFFIXES):
        return Origin(text, _literals(codebase, posixpath.basename(span.path)))
    own = sorted({segment.span for segment in read.segments if segment.span.path == span.path})
    start, end = source.offset(*own[0][1:3]), source.offset(*own[-1][3:])
    spelled = source.text[start:end]
    is_verbatim = "\\" not in spelled and "\n" in spelled.strip() and not re.search(r"\"{3}|'{3}", spelled)
    indent = len(source.line(own[0].line)) - len(source.line(own[0].line).lstrip())
    is_one_value = all(not line.strip() or line.startswith(" " * indent) for line in spelled.split("\n")[1:])
    if not is_verbatim or not is_one_value or (not indent and not span.path.endswith(".toml")):
        raise Unfixable(f"the text is not written line by line in {span.path}")
    return Origin(text._replace(atoms=text.atoms[start:end]), [])


def _names_of(codebase: Codebase, path: str) -> list[Site]:
    """The literals that name a template, which no other template may use."""
    project, name = codebase.project, posixpath.basename(path)
    if len(project.named(name)) > 1:
        raise Unfixable(f"several files are named {name}")
    suffix = posixpath.splitext(name)[1]
    for other in project.listing():
        if (
            other != path
            and other.endswith((suffix, *_JINJA_SUFFIXES))
            and jinja.links_to(project.source(other).text, name)
        ):
            raise Unfixable(f"the template is a part of {other}")
    found = _literals(codebase, name)
    if not found:
        raise Unfixable(f"the code that loads {name} does not spell out its name")
    return found


def _literals(codebase: Codebase, name: str) -> list[Site]:
    project, word = codebase.project, max(re.split(r"\W", name.partition(".")[0]), key=len)
    return [
        site.parent if isinstance(site.parent.node, ast.JoinedStr) else site
        for code in (codebase.code(path) for path in project.mentioning(word) if name in project.source(path).text)
        for site in map(code.module.to, ast.walk(code.tree))
        if isinstance(site.node, ast.Constant) and re.fullmatch(rf"(\S*/)?{re.escape(name)}", str(site.node.value))
    ]
