"""How fixes are spelt in TypeScript and JavaScript."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from promptlint.fixes.editor import Change, Code, Data, Piece, Printed, Splice, TemplateField, Token, Unfixable, extent
from promptlint.fixes.punctuation import Punctuation
from promptlint.ir import nodes
from promptlint.languages.typescript.parsing import Tree
from promptlint.model.source import SourceFile

_WHOLE: dict[str, Any] = {"string": "string", "template_string": "string", "regex": "code", "comment": "comment"}
_FIELD = re.compile(r"\{(\w+)\}|\{\{ *(\w+) *\}\}")
_ESCAPES = {"\n": "\\n", "\t": "\\t", "\r": "\\r", "\u2028": "\\u2028", "\u2029": "\\u2029"}
_TEMPLATE = "`"


class TypeScriptEditor:
    def __init__(self, source: SourceFile) -> None:
        self._source = source

    @cached_property
    def _tree(self) -> Tree:
        return Tree(self._source)

    @cached_property
    def _tokens(self) -> list[Token]:
        return list(_tokens(self._tree))

    @cached_property
    def _end(self) -> str:
        """Of a statement, as the file writes it."""
        marks = Punctuation(self._source.text, self._tokens)
        return ";" * any(marks.word(at) == ";" and marks.ends_line(one.end) for at, one in enumerate(marks.code))

    @cached_property
    def _quote(self) -> str:
        """The one that the file prefers."""
        used = [self._source.text[token.start] for token in self._tokens if token.kind == "string"]
        return max("\"'", key=used.count)

    def tokens(self) -> Sequence[Token]:
        return self._tokens

    def text(self, pieces: Sequence[Piece]) -> str:
        quote = _TEMPLATE if _has_values(pieces) else self._quote
        return quote + _encoded(pieces, quote, breaks_lines=False) + quote

    def splice(self, string: nodes.Literal | nodes.Interpolation, splices: Sequence[Splice]) -> list[Change]:
        text, (start, end) = self._source.text, extent(self._source, string.span)
        node, old_quote = self._tree.root.descendant_for_byte_range(start, end), text[start]
        if not node or not node.parent or node.type not in ("string", "template_string"):
            raise Unfixable("its string has a form that is not edited")
        if node.parent.type in ("call_expression", "jsx_attribute"):
            raise Unfixable("a tag or a component decides what its text means")
        quote = _TEMPLATE if any(_has_values(splice.pieces) for splice in splices) else old_quote
        breaks_lines = old_quote == _TEMPLATE and "\n" in text[start:end]
        body, position = "", start + 1
        for splice in (*splices, Splice(end - 1, end - 1)):
            kept = text[position : splice.start]
            body = _joined(body, kept if quote == old_quote else _for_template(kept), quote)
            body = _joined(body, _encoded(splice.pieces, quote, breaks_lines), quote)
            position = splice.end
        return [Change(start, end, quote + body + quote)]

    def concatenate(self, text: nodes.Expression, ahead: Sequence[Piece], behind: Sequence[Piece]) -> list[Change]:
        start, end = extent(self._source, text.span)
        code = self._source.text[start:end]
        if all(map(str.isidentifier, code.split("."))):
            return [
                Change(start, end, self._key_of_shorthand(start, end) + self.text([*ahead, Printed(code), *behind]))
            ]
        is_loose = isinstance(text, nodes.Conditional) or (isinstance(text, nodes.Operator) and text.operator != "+")
        opening, closing = ("(", ")") if is_loose else ("", "")
        return [
            Change(start, start, f"{self.text(ahead)} + " * bool(ahead) + opening),
            Change(end, end, closing + f" + {self.text(behind)}" * bool(behind)),
        ]

    def printed(self, placeholder: nodes.Placeholder) -> tuple[int, int, str]:
        start, end = extent(self._source, placeholder.span)
        return start + len("${"), end - len("}"), ""

    def field(self, placeholder: str) -> TemplateField | None:
        match = _FIELD.fullmatch(placeholder)
        return TemplateField(match[1] or match[2]) if match else None

    def data(self, data: Data) -> str:
        match data:
            case Code():
                return "..." * data.is_spread + data.code
            case bool():
                return str(data).lower()
            case str():
                return self.text([data])
            case list():
                return f"[{', '.join(map(self.data, data))}]"
            case Mapping():
                return f"{{ {', '.join(self._entry(key, value) for key, value in data.items())} }}"
        return str(data)

    def set_option(self, holder: nodes.Call | nodes.Record, name: str, value: Data) -> list[Change]:
        options = holder.positional[0] if isinstance(holder, nodes.Call) and holder.positional else holder
        if not isinstance(options, nodes.Record):
            raise Unfixable("its options are not written in the call")
        marks = Punctuation(self._source.text, self._tokens)
        return marks.append(self._entry(name, value), extent(self._source, options.span)[1])

    def assignment(self, words: Sequence[str], code: str, is_constant: bool) -> tuple[str, str]:
        name = "_".join(words).upper() if is_constant else words[0] + "".join(map(str.capitalize, words[1:]))
        return name, f"const {name} = {code}{self._end}"

    def variable(self, name: str, empty: Data, code: str) -> tuple[str, str]:
        if not isinstance(empty, str):
            raise Unfixable("it is added only under a condition, and the type of its message is not known")
        return f"let {name} = {self.data(empty)}{self._end}", f"{name} = {code}{self._end}"

    def if_text(self, variable: str, code: str, is_typed: bool) -> str:
        test = variable if is_typed else f"{variable} && typeof {variable} === {self.text(['string'])}"
        return f"{test} ? {code} : {variable}"

    def sort(self, items: nodes.Expression, made: str, is_comparable: bool, field: str) -> list[Change]:
        raise Unfixable("what to sort its items by is not known")

    def finish(self, text: str, imports: Sequence[nodes.Import]) -> str:
        if imports:
            raise Unfixable("its value needs an import that the file lacks")
        if len(list(Tree(SourceFile(self._source.path, text)).errors())) > len(list(self._tree.errors())):
            raise Unfixable("the edited file would not parse")
        return text

    def _entry(self, key: str, value: Data) -> str:
        code = self.data(value)
        if code == key or (isinstance(value, Code) and value.is_spread):
            return code
        return f"{key if key.isidentifier() else self.text([key])}: {code}"

    def _key_of_shorthand(self, start: int, end: int) -> str:
        """`{ system }` needs its key spelt out before it can hold anything else."""
        node = self._tree.root.descendant_for_byte_range(start, end)
        return f"{self._tree.text(node)}: " if node and node.type == "shorthand_property_identifier" else ""


def _tokens(tree: Tree) -> Iterator[Token]:
    pending = [tree.root]
    while pending:
        node = pending.pop()
        if node.child_count and node.type not in _WHOLE:
            pending += reversed(node.children)
        elif node.end_byte > node.start_byte:
            kind = _WHOLE.get(node.type) if node.is_named else None
            yield Token(node.start_byte, node.end_byte, kind or "code")


def _has_values(pieces: Sequence[Piece]) -> bool:
    return any(isinstance(piece, Printed) for piece in pieces)


def _encoded(pieces: Sequence[Piece], quote: str, breaks_lines: bool) -> str:
    escapes = {**_ESCAPES, "\\": "\\\\", quote: f"\\{quote}", **({"\n": "\n", "\t": "\t"} if breaks_lines else {})}
    body = ""
    for piece in pieces:
        if isinstance(piece, Printed):
            body += f"${{{piece.code}}}"
        else:
            text = piece.translate(str.maketrans(escapes))
            body = _joined(body, text.replace("${", "\\${") if quote == _TEMPLATE else text, quote)
    return body


def _joined(ahead: str, behind: str, quote: str) -> str:
    """In a template, a `$` that comes to stand before a brace must open no placeholder."""
    return ahead + "\\" * (quote == _TEMPLATE and ahead.endswith("$") and behind.startswith("{")) + behind


def _for_template(written: str) -> str:
    """What was written between quotes, to stand between backticks."""
    return re.sub(r"\\.|(`|\$\{)", lambda match: "\\" * bool(match[1]) + match[0], written, flags=re.DOTALL)


EDITOR = TypeScriptEditor
