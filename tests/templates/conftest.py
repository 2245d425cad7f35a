"""Evaluates templates on their own, with no Python code around them."""

import pytest

from promptlint.analysis.evaluate.session import Evaluation
from promptlint.analysis.knowledge.knowledge import Knowledge
from promptlint.analysis.reach.reach import Reach
from promptlint.analysis.templates import jinja, mustache
from promptlint.analysis.values import strings
from promptlint.analysis.values.types import Choice, Const, Map, Repeat, Seq, Slot, Str, Value
from promptlint.config.settings import Settings
from promptlint.ir.index import Index
from promptlint.languages import library_of, syntax_of
from promptlint.model.spans import Span
from promptlint.model.text import Text, Verbatim
from promptlint.workspace.project import Project

CALL = Span("app.py", 1, 1, 1, 2)


def abstract(data):
    if isinstance(data, Value):
        return data
    if isinstance(data, dict):
        return Map({key: abstract(value) for key, value in data.items()}, CALL)
    if isinstance(data, list):
        return Seq([abstract(item) for item in data])
    return strings.literal(data, CALL) if isinstance(data, str) else Const(data)


def sketch(text):
    """`<clock>` is a hole of that kind, `(a|b)` a choice, and `[a]*` a repeat, with `~` if its order varies."""

    def drawn(part):
        if isinstance(part, Slot):
            return f"<{part.value.kind}>"
        if isinstance(part, Choice):
            return f"({'|'.join(map(sketch, part.options))})"
        return f"[{sketch(part.body)}]{'~' if part.order else '*'}" if isinstance(part, Repeat) else part.text

    return "".join(map(drawn, text.parts))


class Bench:
    def __init__(self, root, knowledge, files):
        self.project = Project(root, [], files)
        self.session = Evaluation(Reach(Index(self.project, syntax_of), knowledge), library_of("python")).session()

    def text(self, path):
        source = self.project.source(path)
        return Str((Text(source.text, Verbatim(source)),))

    def jinja(self, variables=None, template=None, **syntax):
        return jinja.render(template or self.text("main.j2"), abstract(variables or {}), syntax, "", self.session, CALL)

    def mustache(self, variables):
        return mustache.render(self.text("main.j2"), abstract(variables), self.session, CALL)

    sketch = staticmethod(sketch)


@pytest.fixture(scope="session")
def knowledge(tmp_path_factory):
    return Knowledge(Settings(tmp_path_factory.getbasetemp()))


@pytest.fixture
def bench(tmp_path, knowledge):
    """`bench(template, other_files)` holds the template as `main.j2`."""
    return lambda template, files=(): Bench(tmp_path, knowledge, {"main.j2": template, **dict(files)})
