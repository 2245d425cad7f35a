"""How fixes are spelt in Java and Kotlin."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from tree_sitter import Node

from promptlint.analysis.builders.rows import table_of
from promptlint.fixes.editor import (
    Change,
    Code,
    Data,
    Piece,
    Printed,
    Splice,
    TemplateField,
    Token,
    Unfixable,
    changed,
    extent,
)
from promptlint.fixes.punctuation import Punctuation
from promptlint.ir import nodes, shapes
from promptlint.languages.jvm.lowering.java import JavaFile
from promptlint.languages.jvm.lowering.kotlin import KotlinFile
from promptlint.languages.jvm.parsing import is_kotlin, parse
from promptlint.model.errors import SourceError
from promptlint.model.source import SourceFile

_WHOLE: dict[str, Any] = {
    **dict.fromkeys(("string_literal", "multiline_string_literal", "character_literal"), "string"),
    **dict.fromkeys(("line_comment", "block_comment"), "comment"),
}
_FIELD = re.compile(r"\{\{ *([A-Za-z_]\w*) *\}\}|\{([A-Za-z_]\w*)\}|%s")
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t", "\r": "\\r"}
_NEEDS_NO_BRACKETS = re.compile(r"""(?:[\w.]|\((?:[^()"]|"[^"]*"|\([^()]*\))*\))+""")
_QUALIFIED_CLASS = re.compile(r"\b(?:[a-z]\w*\.){2,}([A-Z]\w*)")
_HEAD_LINE = re.compile(r"^(?:package|import) .*\n", re.M)
_TRIPLE = '"""'


class JvmEditor:
    def __init__(self, source: SourceFile) -> None:
        self._source = source
        self._is_kotlin = is_kotlin(source.path)
        self._end = "" if self._is_kotlin else ";"

    @cached_property
    def _tokens(self) -> list[Token]:
        return list(_tokens(parse(self._source).root, self._source.text))

    def tokens(self) -> Sequence[Token]:
        return self._tokens

    def text(self, pieces: Sequence[Piece]) -> str:
        if self._is_kotlin:
            return f'"{_in_kotlin(pieces, is_raw=False)}"'
        code = f'"{_in_java(pieces)}"'.removesuffix(' + ""')
        return code.removeprefix('"" + ') if any(isinstance(piece, str) for piece in pieces[1:2]) else code

    def splice(self, string: nodes.Literal | nodes.Interpolation, splices: Sequence[Splice]) -> list[Change]:
        text, (start, end) = self._source.text, extent(self._source, string.span)
        if text[start] != '"':
            raise Unfixable("its string has a form that is not edited")
        is_triple = text.startswith(_TRIPLE, start)
        if self._is_kotlin:
            return [_in_template(text, splice, is_triple) for splice in splices]
        if is_triple:
            code = self._text_block(start, end, splices)
        else:
            edges = [start, *(edge for splice in splices for edge in splice[:2]), end]
            kept = [text[first:last] for first, last in zip(edges[::2], edges[1::2], strict=True)]
            code = kept[0] + "".join(_in_java(one.pieces) + rest for one, rest in zip(splices, kept[1:], strict=True))
            code = code.removesuffix(' + ""')
        has_values = any(isinstance(piece, Printed) for splice in splices for piece in splice.pieces)
        return [Change(start, end, f"({code})" if has_values and isinstance(string.parent, nodes.Field) else code)]

    def _text_block(self, start: int, end: int, splices: Sequence[Splice]) -> str:
        """It is edited without its margin. A value can only follow it."""
        text = self._source.text
        first, last = text.index("\n", start) + 1, end - len(_TRIPLE)
        lines = text[first:last].split("\n")
        margin = min(
            (line[: len(line) - len(line.lstrip())] for line in (*filter(str.strip, lines), lines[-1])), key=len
        )
        margins = re.compile(rf"^[ \t]{{0,{len(margin)}}}", re.M)

        def without_margins(offset: int) -> int:
            return len(margins.sub("", text[first : max(offset, first)]))

        body, behind = margins.sub("", text[first:last]), ""
        for splice in reversed(splices):
            begin, stop = without_margins(splice.start), without_margins(splice.end)
            new = "".join(piece for piece in splice.pieces if isinstance(piece, str))
            if any(isinstance(piece, Printed) for piece in splice.pieces):
                if body[stop:].strip() or behind:
                    raise Unfixable("a value cannot stand within a text block")
                new, behind, stop = "", f" + {self.text([*splice.pieces, body[stop:]])}", len(body)
            body = body[:begin] + new.replace("\\", "\\\\").replace(_TRIPLE, '\\"""') + body[stop:]
        body = re.sub(r'(?<!\\)"\Z', r"\\\g<0>", re.sub(r" \Z", r"\\s", body))
        *inner, closing = body.split("\n")
        return (
            text[start:first]
            + "\n".join([*(line and margin + line for line in inner), margin + closing])
            + _TRIPLE
            + behind
        )

    def concatenate(self, text: nodes.Expression, ahead: Sequence[Piece], behind: Sequence[Piece]) -> list[Change]:
        start, end = extent(self._source, text.span)
        code = self._source.text[start:end]
        if self._is_kotlin and code.isidentifier():
            return [Change(start, end, self.text([*ahead, Printed(code), *behind]))]
        is_sum = isinstance(text, nodes.Operator) and text.operator == "+"
        is_loose = not is_sum and not isinstance(text, nodes.Literal | nodes.Interpolation | nodes.Call | nodes.Field)
        opening, closing = ("(", ")") if is_loose and not code.isidentifier() else ("", "")
        outer = isinstance(text.parent, nodes.Field)
        return [
            Change(start, start, "(" * outer + f"{self.text(ahead)} + " * bool(ahead) + opening),
            Change(end, end, closing + f" + {self.text(behind)}" * bool(behind) + ")" * outer),
        ]

    def printed(self, placeholder: nodes.Placeholder) -> tuple[int, int, str]:
        start, end = extent(self._source, placeholder.span)
        written = self._source.text[start:end]
        start += len(written) - len(written.lstrip("$"))
        return (start + 1, end - 1, "") if written.endswith("}") else (start, end, "")

    def field(self, placeholder: str) -> TemplateField | None:
        match = _FIELD.fullmatch(placeholder)
        return TemplateField(match[1] or match[2] or "") if match else None

    def data(self, data: Data) -> str:
        if isinstance(data, Code) and not data.is_spread:
            return data.code
        if isinstance(data, dict) and list(data) == ["code"]:  # as a row of `rules/fixes.toml` writes it
            return str(data["code"])
        if isinstance(data, str):
            return self.text([data])
        if isinstance(data, int):
            return str(data).lower()
        raise Unfixable("its library builds that from classes of its own")

    def set_option(self, holder: nodes.Call | nodes.Record, name: str, value: Data) -> list[Change]:
        """A link in a chain of a builder's calls, behind `holder`."""
        if not (isinstance(holder, nodes.Call) and isinstance(holder.callee, nodes.Field)):
            raise Unfixable("its options are not set by a chain of calls")
        if "model" not in table_of("jvm").blank.steps(holder.callee.name):
            raise Unfixable("its model is named apart from its builder")
        if any(one is not holder and shapes.last_name(one) == name for one in shapes.walk(shapes.statement_of(holder))):
            raise Unfixable(f"its builder already has `{name}`")
        text, end = self._source.text, extent(self._source, holder.span)[1]
        marks, code = Punctuation(text, self._tokens), self.data(value)
        dot = extent(self._source, holder.callee.span)[1] - len(holder.callee.name) - 1
        has_line = marks.starts_line(dot) and marks.ends_line(end)
        place, opening = (marks.line_end(end), f"\n{marks.margin(dot)}") if has_line else (end, "")
        imports = self._imports(text, [found[0] for found in _QUALIFIED_CLASS.finditer(code)])
        link = f"{opening}.{name}({_QUALIFIED_CLASS.sub(lambda found: found[1], code)})"
        return [*imports, Change(place, place, link)]

    def assignment(self, words: Sequence[str], code: str, is_constant: bool) -> tuple[str, str]:
        if is_constant:
            raise Unfixable("its value would need a field of its own")
        name = words[0] + "".join(map(str.capitalize, words[1:]))
        return name, f"{'val' if self._is_kotlin else 'String'} {name} = {code}{self._end}"

    def variable(self, name: str, empty: Data, code: str) -> tuple[str, str]:
        raise Unfixable("it is added only under a condition")  # a lambda may read no variable that is set twice

    def if_text(self, variable: str, code: str, is_typed: bool) -> str:
        raise Unfixable("its library builds a marked text from classes of its own")

    def sort(self, items: nodes.Expression, made: str, is_comparable: bool, field: str) -> list[Change]:
        raise Unfixable("which sorted collection should take its place is not known")

    def finish(self, text: str, imports: Sequence[nodes.Import]) -> str:
        names = [f"{one.module}.{one.member or '*'}" for one in imports if "$" not in one.name]
        for start, end, line in reversed(self._imports(text, names)):
            text = text[:start] + line + text[end:]
        try:
            (problems, free), (known, known_free) = map(_faults, (SourceFile(self._source.path, text), self._source))
        except SourceError:
            raise Unfixable("the edited file would not parse") from None
        if problems > known:
            raise Unfixable("the edited file would not parse")
        # The IR has one scope for a function, where the code has one for each block.
        if lost := sorted(name for name in free - known_free if self._is_assigned(name, text)):
            raise Unfixable(f"`{lost[0]}` would be used outside its block")
        return text

    def _is_assigned(self, name: str, text: str) -> bool:
        return bool(re.search(rf"\b{re.escape(name)} =", self._without_comments(text)))

    def _without_comments(self, text: str) -> str:
        """The code stays where it is."""
        tokens = _tokens(parse(SourceFile(self._source.path, text)).root, text)
        return changed(
            text, [Change(start, end, " " * (end - start)) for start, end, kind in tokens if kind == "comment"]
        )

    def _imports(self, text: str, names: Sequence[str]) -> list[Change]:
        """Each goes where the alphabet puts it."""
        head = list(_HEAD_LINE.finditer(self._without_comments(text))) if names else []
        changes = []
        for name in sorted(set(names)):
            line, package = f"import {name}{self._end}\n", name.rpartition(".")[0]
            if not any(one[0] == line or one[0].startswith(f"import {package}.*") for one in head):
                later = (
                    one.start() for one in head if one[0] > line and not one[0].startswith(("package", "import static"))
                )
                place = next(later, head[-1].end() if head else 0)
                changes.append(Change(place, place, line))
        return changes


def _faults(source: SourceFile) -> tuple[int, set[str]]:
    """How many syntax errors a file has, and the names that it reads and does not declare there."""
    root, problems = parse(source)
    lowering = KotlinFile(source) if is_kotlin(source.path) else JavaFile(source)
    lowering.module(root)
    return len(problems), lowering.free


def _tokens(root: Node, text: str) -> Iterator[Token]:
    pending = [root]
    while pending:
        node = pending.pop()
        if node.child_count and node.type not in _WHOLE:
            pending += reversed(node.children)
        elif node.start_byte < node.end_byte <= len(text):
            yield Token(node.start_byte, node.end_byte, _WHOLE.get(node.type, "code"))


def _in_java(pieces: Sequence[Piece]) -> str:
    """To stand between quotes."""

    def spelt(piece: Piece) -> str:
        if isinstance(piece, str):
            return piece.translate(str.maketrans(_ESCAPES))
        code = piece.code if _NEEDS_NO_BRACKETS.fullmatch(piece.code) else f"({piece.code})"
        return f'" + {code} + "'

    return "".join(map(spelt, pieces))


def _in_kotlin(pieces: Sequence[Piece], is_raw: bool, following: str = "") -> str:
    """To stand between quotes, ahead of `following`."""
    escapes = str.maketrans({"$": "${'$'}"} if is_raw else {**_ESCAPES, "$": "\\$"})
    body = ""
    for piece in reversed(pieces):
        if isinstance(piece, str):
            body = piece.translate(escapes).replace(_TRIPLE, '""${\'"\'}') + body
        else:
            is_short = piece.code.isidentifier() and not _runs_on(body or following)
            body = (f"${piece.code}" if is_short else f"${{{piece.code}}}") + body
    return body


def _in_template(text: str, splice: Splice, is_raw: bool) -> Change:
    """A `$name` or a lone `$` ahead of the splice must not run on into what now follows it."""
    new = _in_kotlin(splice.pieces, is_raw, text[splice.end :])
    ahead = re.search(r"(?<!\\)\$(\w*)\Z", text[max(splice.start - 100, 0) : splice.start])
    following = new or text[splice.end :]
    if ahead and (_runs_on(following) or (following.startswith("{") and not ahead[1])):
        return Change(splice.start - len(ahead[0]), splice.end, f"${{{ahead[1] or repr('$')}}}{new}")
    return Change(splice.start, splice.end, new)


def _runs_on(following: str) -> bool:
    return bool(re.match(r"\w", following))


EDITOR = JvmEditor
