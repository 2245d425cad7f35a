"""A prompt under a key of a YAML or TOML file: its text, and the code that looks it up."""

import ast
import posixpath
import re
from collections.abc import Iterator, Sequence

from promptlint.fixes import names, references
from promptlint.fixes.code import Codebase, Function, Site, Unfixable, last_name
from promptlint.fixes.written import Atom, Written
from promptlint.formats.data import FORMATS, parse_data
from promptlint.formats.scalars import Data, Key
from promptlint.model.source import SourceFile
from promptlint.model.spans import Span
from promptlint.model.text import Text, Verbatim

_LOADERS = ("Path", "str", "join", "joinpath", "open", "load", "loads", "safe_load")
_PATH_METHODS = ("resolve", "open", "read", "read_text")
_BLOCK_OPENING = re.compile(r"(\|[-+]?[ \t]*(#.*)?\n|\"{3}|'{3})\s*\Z")
_MAX_HOPS = 30


def text_at(source: SourceFile, span: Span) -> tuple[Sequence[Key], Written]:
    """The keys that lead to the string that holds a span, and that string."""
    data = parse_data(Text(source.text, Verbatim(source)), FORMATS[posixpath.splitext(source.path)[1]])
    found = [(keys, text) for keys, text in _strings(data, ()) if text.text and text.span.contains(span)]
    if len(found) != 1:
        raise Unfixable(f"the text is under several keys of {source.path}")
    keys, text = found[0]
    start, end = source.offset(*text.span[1:3]), source.offset(*text.span[3:])
    margin = source.text[source.text.rfind("\n", 0, start) + 1 : start]
    # A line break stands for the indentation behind it too, which the model does not read.
    spelled = re.compile(rf"\n(?: {{1,{len(margin)}}})?|." if margin.isspace() else r"\n|.")
    atoms = [Atom(match[0][0], *match.span()) for match in spelled.finditer(source.text, start, end)]
    written = Written(source, atoms)
    if written.outline().strip() != text.text.strip() or not _BLOCK_OPENING.search(source.text[:start][-200:]):
        raise Unfixable(f"the text is not written line by line in {source.path}")
    return keys, written


def lookups(codebase: Codebase, site: Site, keys: Sequence[Key], hops: int = 0) -> Iterator[Site]:
    """The expressions that give the string, from one that gives the file's name or some of its data."""
    if not keys:
        yield site
        return
    if hops > _MAX_HOPS:
        raise Unfixable("the text has too many uses to follow")
    match site.parent.node, site.parent.parent.node:
        case ast.Subscript(slice=ast.Constant(value=key), ctx=ast.Load()), _:
            following, keys = [site.parent] * (key == keys[0]), keys[1:]
        case ast.Attribute(attr="get"), ast.Call(args=[ast.Constant(value=key), *_]):
            following, keys = [site.parent.parent] * (key == keys[0]), keys[1:]
        case _:
            following = _handed_on(codebase, site)
    for later in following:
        yield from lookups(codebase, later, keys, hops + 1)


def _handed_on(codebase: Codebase, site: Site) -> list[Site]:
    outer, frame = site.parent, site.frame
    match outer.node:
        case ast.BinOp(op=ast.Div()):
            return [outer]
        case ast.Attribute(attr=method) if method in _PATH_METHODS and isinstance(outer.parent.node, ast.Call):
            return [outer.parent]
        case ast.Call() if last_name(outer.node) in _LOADERS:
            return [outer]
        case ast.withitem(optional_vars=ast.Name(id=name)):
            return [read for read in names.reads(frame, name) if outer.parent.holds(read)]
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            if len(names.bindings(frame, name)) == 1:
                return references.of_variable(codebase, frame, name)
        case ast.Assign(targets=[ast.Attribute(value=ast.Name(id="self"), attr=name)]):
            if owner := references.enclosing_class(site):
                return references.of_member(codebase, owner, name)
        case ast.Return() if isinstance(frame.node, Function):
            uses = references.of_variable(codebase, frame.frame, frame.node.name)
            if all(isinstance(use.parent.node, ast.Call) and not use.call for use in uses):
                return [use.parent for use in uses]
    raise Unfixable(f"the file's data has another use at {site.place}")


def _strings(data: Data, keys: tuple[Key, ...]) -> Iterator[tuple[tuple[Key, ...], Text]]:
    if isinstance(data, Text):
        yield keys, data
    elif isinstance(data, dict | list):
        for key, value in data.items() if isinstance(data, dict) else enumerate(data):
            yield from _strings(value, (*keys, key))
