"""Prompts that are plain text: one that is handed to a call which may send it, and a template in a constant."""

import ast
import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from promptlint.analysis import expressions, holes, packages, points, strings
from promptlint.analysis.choices import options_of
from promptlint.analysis.clocks import is_clock
from promptlint.analysis.frames import Session
from promptlint.analysis.knowledge import Knowledge
from promptlint.analysis.modules import Module, Use, dotted_name
from promptlint.analysis.questions import WORTH_PROTECTING
from promptlint.analysis.requests import Part, Request, Site, Tier
from promptlint.analysis.values import Str, Value
from promptlint.model.layout import Kind
from promptlint.model.text import Text

PATTERNS = (
    re.compile(r"(?:prompt|PROMPT)\w*(?:[,)]|\.format\(|=[\w(])"),
    re.compile(r"""(?:PROMPT|prompt|SYSTEM_MESSAGE|INSTRUCTIONS)\w*(?:"\]|'\]|: str)? = \(?\s*r?["']"""),
)
_PROMPT = re.compile(r"prompt", re.IGNORECASE)
_CONSTANT = re.compile(r"prompt|system_message|instructions", re.IGNORECASE)
_SYSTEM = re.compile(r"(?<![a-z])sys(?:tem)?(?![a-z])", re.IGNORECASE)
_MODEL_OBJECT = re.compile(r"(?:llm|model|agent|client|chain|ai)\w*\.\w+$", re.IGNORECASE)
_NOT_A_CHAT = re.compile(r"image|video|speech|audio|embed|tts|diffus|system|template|format|prompt$", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"\{\s*[A-Za-z_][\w.]*\s*\}")


def find(module: Module, lines: list[int], knowledge: Knowledge) -> Iterator[Site]:
    for use in module.nodes_near(lines):
        match use.node:
            case ast.Call() as call if _may_send(dotted_name(call.func), knowledge):
                if (given := _prompt_argument(call)) is not None:
                    yield Site(use, Tier.NAME, partial(_sent, use, given))
            case (
                ast.Assign(targets=[target], value=ast.Constant(value=str() as text) as node)
                | ast.AnnAssign(target=target, value=ast.Constant(value=str() as text) as node)
            ) if not use.scope.is_function and _PLACEHOLDER.search(text):
                name = _spelling(target)
                if _CONSTANT.search(name) and (len(text) >= WORTH_PROTECTING or _SYSTEM.search(name)):
                    yield Site(use, Tier.FILE, partial(_unfilled, use, node, name))


def _may_send(callee: str, knowledge: Knowledge) -> bool:
    if _NOT_A_CHAT.search(callee) or knowledge.is_keeper(callee):
        return False
    return knowledge.is_sender(callee) or bool(_MODEL_OBJECT.search(callee))


def _prompt_argument(call: ast.Call) -> ast.expr | None:
    named = [(word.arg or "", word.value) for word in call.keywords] + [("", node) for node in call.args[:2]]
    for keyword, node in named:
        names = f"{keyword} {dotted_name(node)}"
        if _PROMPT.search(names) and not _SYSTEM.search(names):
            return node
    return None


def _spelling(target: ast.expr) -> str:
    match target:
        case ast.Subscript(slice=ast.Constant(value=str() as key)):
            return f"{dotted_name(target)} {key}"
    return dotted_name(target)


def _sent(use: Use, node: ast.expr, session: Session) -> Request | None:
    assert isinstance(use.node, ast.Call)
    at, callee = points.at_use(use, session), dotted_name(use.node.func)
    text = expressions.evaluate(node, at)
    if _size(text) < WORTH_PROTECTING:
        return None
    request = Request(use.span, callee, "system", user=[Part(text, at.span(node))], unseen=("the code that sends it",))
    earlier = (word.value for word in use.node.keywords if word.arg in session.knowledge.words["messages-names"])
    request.messages = [Part(holes.source(Kind.HISTORY, at.label(one), at.span(one)), at.span(one)) for one in earlier]
    request.doubts = (f"`{callee}` sends this to a language model, as the user's message",)
    return request


def _size(text: Value) -> int:
    options = (option for option in options_of(text) if isinstance(option, Str))
    return max((sum(len(piece.text) for piece in strings.texts_in(option)) for option in options), default=0)


def _unfilled(use: Use, node: ast.expr, name: str, session: Session) -> Request | None:
    """A template that no code was seen to fill: its placeholders are known by their names."""
    from promptlint.analysis.templates import unloaded

    word, module = name.rpartition(" ")[2].rpartition(".")[2], use.scope.module
    if not _is_used(word, module, session):
        return None
    template = expressions.evaluate(node, points.at_use(use, session))
    if not isinstance(template, Str) or not all(isinstance(part, Text) for part in template.parts):
        return None
    # With no sign that it is sent as it reads, only a clock is worth more than a note.
    text = unloaded.filled(template, module.path, session)
    parts = [
        Part(holes.rewrite_changing(text, lambda one: replace(one, faint=one.faint or not is_clock(one))), use.span)
    ]
    is_system = bool(_SYSTEM.search(name))
    request = Request(use.span, name, "template", system=parts if is_system else [], user=[] if is_system else parts)
    request.unseen = ("the code that sends it",)
    return request


def _is_used(word: str, home: Module, session: Session) -> bool:
    """Whether a constant is named again, in its own file or in one that also names that file."""
    if len(re.findall(rf"\b{re.escape(word)}\b", home.source.text)) > 1:
        return True
    stem = posixpath.basename(home.path.removesuffix(".py").removesuffix("/__init__"))
    texts = (session.modules.text(path) for path in packages.mentioning(word, home.path, session) if path != home.path)
    return any(stem in text and not re.search(rf"^{re.escape(word)} =", text, re.MULTILINE) for text in texts)
