"""Whose models a request can go to, as its client and the tests on its way show."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from promptlint.analysis.evaluate.conditions import Condition
from promptlint.analysis.knowledge.knowledge import Knowledge
from promptlint.analysis.protocols import Session
from promptlint.analysis.requests.variants import Variants
from promptlint.config.model_names import parse
from promptlint.ir import guards, nodes, shapes

CLAUDE = "anthropic-models"
_GEMINI = "gemini-models"


class Vendor(NamedTuple):
    """Each vendor is the name of the word list that holds its models."""

    own: str  # the vendor of the models that the client is made for; it may have no list
    is_sole: bool  # the client serves no others
    is_claude: bool | None  # what the tests on the way have found, if they ask
    is_direct: bool = False  # the client is OpenAI's, and is given no other address

    def cannot_serve(self, name: str, knowledge: Knowledge) -> bool:
        makers = {one for one in knowledge.words["vendors"] if knowledge.matches(one, name)}
        if self.is_claude and makers:
            return CLAUDE not in makers
        is_routed = "/" in name or (parse(name).platform and not self.is_direct)
        if is_routed and self.own != _GEMINI:  # routers and clouds imitate the other APIs
            return False
        if self.is_claude is False and CLAUDE in makers:
            return True
        return self.is_sole and self.own in knowledge.words and bool(makers) and not knowledge.matches(self.own, name)


def of(api: str, platform: str, is_claude: bool | None) -> Vendor:
    is_by_api = platform in ("", "vertex", "custom") or api == "gemini"
    own = f"{api.partition('-')[0] if is_by_api else 'openai' if platform == 'azure' else platform}-models"
    if api == "anthropic" or (is_claude and platform in ("", "bedrock", "vertex", "custom", "openrouter")):
        return Vendor(CLAUDE, platform != "custom" or bool(is_claude), is_claude or None)
    return Vendor(own, platform != "custom", is_claude, platform == "openai")


def rules_out(platform: str, is_claude: bool | None) -> bool:
    """Whether a factory's client is one that the tests on the way keep from this call."""
    return (
        platform in {True: ("openai", "azure", "gemini", "groq", "local"), False: ("anthropic",), None: ()}[is_claude]
    )


def found_claude(way: Sequence[nodes.Node], variants: Variants, session: Session) -> bool | None:
    """Code sets Claude apart to add its markers. `way` is the call, and those that lead to it.

    The tests nearest to the call decide. Those that only pick a part of the request come last.
    """
    passed = (list(guards.passed(node)) for node in (*way[:1], *_callee_choices(way, session), *way[1:]))
    picks = [(key.test, index == 0) for key, index in variants.of_two() if isinstance(key, Condition)]
    for tests in (*passed, picks):
        if answers := {_says_claude(test, holds, session.knowledge) for test, holds in tests} - {None}:
            return answers.pop() if len(answers) == 1 else None
    return None


def _callee_choices(way: Sequence[nodes.Node], session: Session) -> Iterator[nodes.Assign]:
    """Where a function on the way is put in the variable that is then called: `send = ask_gemini`."""
    scope_of = session.names.index.scope_of
    for inner, call in pairwise(way):
        if isinstance(call, nodes.Call) and isinstance(call.callee, nodes.Name):
            for one in scope_of(call).bindings.get(call.callee.name, ()):
                if isinstance(one, nodes.Assign) and shapes.last_name(one.value) == scope_of(inner).named.name:
                    yield one


def is_one_of_several(way: Sequence[nodes.Node], knowledge: Knowledge) -> bool:
    """Whether a call is one branch of a test that picks among models."""
    tests = (test for node in way for test, holds in guards.passed(node) if holds)
    return any(knowledge.matches("models", shapes.text_of(one) or "") for test in tests for one in shapes.walk(test))


def _says_claude(test: nodes.Expression, holds: bool, knowledge: Knowledge) -> bool | None:
    def names_claude(node: nodes.Node) -> bool:
        return knowledge.matches("claude-tests", (shapes.text_of(node) or shapes.last_name(node)).lower())

    match test:
        case nodes.Operator(operator="not", operands=(inner,)):
            return _says_claude(inner, not holds, knowledge)
        case nodes.Operator(operator="and" | "or"):
            answers = {_says_claude(one, holds, knowledge) for one in test.operands}
            answers -= {None} if holds == (test.operator == "and") else set()  # then each has that answer
            return answers.pop() if len(answers) == 1 else None
        case nodes.Operator(operator="==" | "!=" | "in" | "is-instance") if any(map(names_claude, test.operands)):
            return holds != (test.operator == "!=")
        case nodes.Operator(operator="in", operands=(_, nodes.List() as listed)):
            named = list(map(names_claude, shapes.children(listed)))
            return holds if any(named) and (all(named) or not holds) else None
        case nodes.Call() if any(map(names_claude, (test, *test.positional))):
            return holds
        case nodes.Name() | nodes.Field() if names_claude(test):
            return holds
    return None
