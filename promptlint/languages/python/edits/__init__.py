"""How fixes are spelt in Python."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property

from promptlint.fixes.editor import Change, Code, Data, Piece, Printed, Splice, TemplateField, Token, Unfixable, extent
from promptlint.fixes.punctuation import Punctuation
from promptlint.formats import quoting
from promptlint.ir import nodes
from promptlint.languages.python.edits import strings, tidying
from promptlint.languages.python.edits.tokens import tokens_of
from promptlint.model.source import SourceFile

_FIELDS = (
    re.compile(r"\{(?P<name>[^\W\d]\w*|)(?P<access>(\.\w+)*)(?P<format>(![rsa])?(:[^{}]*)?)\}"),
    re.compile(r"\{\{-? *(?P<name>\w+)(?P<access>\.(strftime\([^(){}]*\)|isoformat\(\)))? *-?\}\}"),
    re.compile(r"\$\{?(?P<name>\w+)\}?"),
    re.compile(r"%s|%\((?P<name>\w+)\)s"),
)


class PythonEditor:
    def __init__(self, source: SourceFile) -> None:
        self._source = source

    @cached_property
    def _tokens(self) -> list[Token]:
        return tokens_of(self._source.text)

    @cached_property
    def _marks(self) -> Punctuation:
        return Punctuation(self._source.text, self._tokens)

    @cached_property
    def _tidier(self) -> tidying.Tidier:
        return tidying.Tidier(self._source)

    def tokens(self) -> Sequence[Token]:
        return self._tokens

    def text(self, pieces: Sequence[Piece]) -> str:
        return strings.written(pieces)

    def splice(self, string: nodes.Literal | nodes.Interpolation, splices: Sequence[Splice]) -> list[Change]:
        return strings.spliced(self._marks, extent(self._source, string.span), splices)

    def concatenate(self, text: nodes.Expression, ahead: Sequence[Piece], behind: Sequence[Piece]) -> list[Change]:
        start, end = extent(self._source, text.span)
        code = self._source.text[start:end]

        def placed(pieces: Sequence[Piece]) -> str:
            return self.text(pieces).replace("\n", f"\n{self._marks.margin(start)}")

        if all(map(str.isidentifier, code.split("."))):
            return [Change(start, end, placed([*ahead, Printed(code, is_text=True), *behind]))]
        is_loose = isinstance(text, nodes.Conditional) or (isinstance(text, nodes.Operator) and text.operator != "+")
        opening, closing = ("(", ")") if is_loose else ("", "")
        is_bound = isinstance(text.parent, nodes.Field | nodes.Index | nodes.Slice | nodes.Operator)
        is_bound = is_bound and self._marks.bracketed(start, end) == (start, end)
        return [
            Change(start, start, "(" * is_bound + f"{placed(ahead)} + " * bool(ahead) + opening),
            Change(end, end, closing + f" + {placed(behind)}" * bool(behind) + ")" * is_bound),
        ]

    def printed(self, placeholder: nodes.Placeholder) -> tuple[int, int, str]:
        text, (start, end) = self._source.text, extent(self._source, placeholder.span)
        code_end = quoting.outermost(text, start + 1, "}:!")
        if text[start:code_end].rstrip().endswith("=") or "{" in text[code_end:end]:
            raise Unfixable("its placeholder does more than print a value")
        return start + 1, code_end, text[code_end : end - 1]

    def field(self, placeholder: str) -> TemplateField | None:
        match = next(filter(None, (form.fullmatch(placeholder) for form in _FIELDS)), None)
        parts = match.groupdict("") if match else {}
        return TemplateField(parts["name"], parts.get("access", ""), parts.get("format", "")) if match else None

    def data(self, data: Data) -> str:
        match data:
            case Code():
                return "*" * data.is_spread + data.code
            case str():
                return self.text([data])
            case list() if sum(isinstance(item, Mapping) for item in data) > 1:
                return "[\n" + "".join(f"    {_indented(self.data(item))},\n" for item in data) + "]"
            case list():
                return f"[{', '.join(map(self.data, data))}]"
            case Mapping():
                return f"{{{', '.join(self._entry(key, value) for key, value in data.items())}}}"
        return repr(data)

    def _entry(self, key: str, value: Data) -> str:
        is_spread = isinstance(value, Code) and value.is_spread
        return f"*{self.data(value)}" if is_spread else f"{self.text([key])}: {self.data(value)}"

    def set_option(self, holder: nodes.Call | nodes.Record, name: str, value: Data) -> list[Change]:
        end = extent(self._source, holder.span)[1]
        is_call = self._source.text[end - 1] == ")"  # `dict(...)` is a record too
        return self._marks.append(f"{name}={self.data(value)}" if is_call else self._entry(name, value), end)

    def assignment(self, words: Sequence[str], code: str, is_constant: bool) -> tuple[str, str]:
        name = "_".join(words).upper() if is_constant else "_".join(words)
        return name, f"{name} = {code}"

    def variable(self, name: str, empty: Data, code: str) -> tuple[str, str]:
        return f"{name} = {self.data(empty)}", f"{name} = {code}"

    def if_text(self, variable: str, code: str, is_typed: bool) -> str:
        test = variable if is_typed else f"{variable} and isinstance({variable}, str)"
        if "\n" not in code:
            return f"{code} if {test} else {variable}"
        return f"(\n    {_indented(code)}\n    if {test}\n    else {variable}\n)"

    def sort(self, items: nodes.Expression, made: str, is_comparable: bool, field: str) -> list[Change]:
        start, end = extent(self._source, items.span)
        word = self._marks.word
        uses = (at for at in range(len(self._marks.code)) if word(at) == "sorted")
        if any(word(at + 1) == "=" or word(at - 1) in ("def", "import", "as") for at in uses):
            raise Unfixable("`sorted` means something else there")
        key = "" if is_comparable else f", key=lambda item: str(item.{field})" if field else ", key=str"
        key = ", key=lambda entry: entry.name" if "scandir(" in made else key
        match items.parent:
            case nodes.Call(callee=nodes.Name(name="list") as name, positional=(_,)):
                return [Change(*extent(self._source, name.span), "sorted"), Change(end, end, key)]
        return [Change(start, start, "sorted("), Change(end, end, f"{key})")]

    def finish(self, text: str, imports: Sequence[nodes.Import]) -> str:
        return self._tidier.finished(text, imports)


def _indented(code: str) -> str:
    return code.replace("\n", "\n    ")


EDITOR = PythonEditor
