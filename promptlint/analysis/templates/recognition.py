"""Tells, from names and wording alone, which files and keys plainly hold a system prompt."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from promptlint.analysis.knowledge import snake_case
from promptlint.formats.scalars import Data
from promptlint.model.text import Text

JINJA_SUFFIXES = (".j2", ".jinja", ".jinja2")
_TEMPLATE_SUFFIXES = (*JINJA_SUFFIXES, ".mustache", ".hbs", ".tmpl", ".prompt")
_PROSE_SUFFIXES = (".md", ".txt")
_OPENING_LENGTH = 400

_NOT_SHIPPED = re.compile(
    r"(?:^|/)(?:\.[^/]+|docs?|documentation|blog|node_modules|static|translations|tests?|fixtures|skills)/"
    r"|(?:^|/)(?:readme|changelog|changes|contributing|agents|claude|gemini|skill)(?:[._-][^/]*)?\.(?:md|txt)$",
    re.IGNORECASE,
)
_ABOUT_PROMPTS = re.compile(r"prompt|(?<![a-z])(?:agent|persona|instruction|assistant|llm|system)", re.IGNORECASE)
_SYSTEM_WORD = re.compile(r"(?:^|[_./ -])sys(?:tem)?(?:$|[_./ -])")
_SYSTEM_NAME = re.compile(r"(?:^|[_./ -])sys(?:tem)?[_ -]?(?:prompt|message|msg|instruction)s?(?:$|[_./ -])")
_SYSTEM_KEY = re.compile(r"(?:\w+_)?sys(?:tem)?(?:_?(?:prompt|message|msg|instructions?))?(?:_template)?")
_USER_KEY = re.compile(r"(?:\w+_)?(?:user|human|instance)(?:_?(?:prompt|message|msg))?(?:_template)?")
_PROMPT_KEY = re.compile(r"(?:\w+_)?(?:prompt|instructions?|persona|backstory|template)")
_USER_WORD = re.compile(r"(?:^|[_. -])(?:user|human)(?:$|[_. -])")

_YOU_ARE = (
    r"You(?: are|'re| act as) (?!not |receiving |now logged )|Your (?:role|task|job|goal) is |Act as "
    r"|당신은 |너는 |你是|您是|あなたは|Du bist |Tu es |Eres |Você é |Ты "
)
_ADDRESSES_MODEL = re.compile(rf"(?:^|[.>] ?)[ \t*]*(?:{_YOU_ARE})", re.MULTILINE)
_MODEL_ROLE = re.compile(
    r"\b(?:assistant|AI|LLM|language model|agent|chatbot|bot|expert|copilot)\b"
    r"|어시스턴트|도우미|에이전트|전문가|助手|助理|专家|アシスタント"
)
# Worth parsing: parsing every data file of a large project would take longer than the rest of the check.
MAY_HOLD_PROMPT = re.compile(
    rf"sys(?:tem)?(?:[_-]?(?:[Pp]rompt|[Mm]essage|msg|[Ii]nstruction|template))|{_YOU_ARE}|\bsystem\b"
)


class Prompt(NamedTuple):
    system: Text
    user: Text | None = None
    named: bool = True  # else only its wording makes it one, and it may be sent as a user message


def may_be_prompt_file(path: str) -> bool:
    stem, suffix = posixpath.splitext(path.lower())
    if suffix in _TEMPLATE_SUFFIXES:  # `page.html.j2` and `nginx.conf.j2` say what they make
        inner = posixpath.splitext(stem)[1]
        return inner in ("", ".system", *_PROSE_SUFFIXES, ".prompt") and not _NOT_SHIPPED.search(path)
    about_prompts = suffix in (*_PROSE_SUFFIXES, ".json") and _ABOUT_PROMPTS.search(path)
    return bool(about_prompts or suffix in (".yaml", ".yml", ".toml")) and not _NOT_SHIPPED.search(path)


def in_file(path: str, text: Text) -> Iterator[Prompt]:
    name = snake_case("/".join(path.split("/")[-2:]))
    if _USER_WORD.search(posixpath.basename(name)):
        return
    # A Markdown page about system prompts has such a name too, so there the wording must agree.
    name_is_enough = _SYSTEM_NAME.search(name) and not path.endswith(".md")
    if name_is_enough or (_SYSTEM_WORD.search(name) and _addresses_model(text)):
        yield Prompt(text)
    elif _gives_role(text) and not text.text.startswith("---\n"):  # front matter: a page, or another tool's prompt
        yield Prompt(text, named=False)


def in_data(data: Data) -> Iterator[Prompt]:
    if isinstance(data, list):
        system, user = (_content(data, index, role) for index, role in enumerate(("system", "user")))
        if system:
            yield Prompt(system, user)
    elif isinstance(data, dict):
        texts = {snake_case(str(key)).replace("-", "_"): text for key, text in data.items() if isinstance(text, Text)}
        for key, text in texts.items():
            if _SYSTEM_KEY.fullmatch(key):
                topic = key.rpartition("sys")[0]
                user = next((texts[k] for k in texts if k.startswith(topic) and _USER_KEY.fullmatch(k)), None)
                if "prompt" in key or _addresses_model(text) or (user and " " in user.text and "\n" in text.text):
                    yield Prompt(text, user)
            elif _PROMPT_KEY.fullmatch(key) and not _USER_KEY.fullmatch(key) and _gives_role(text):
                yield Prompt(text, named=False)
    for inner in data.values() if isinstance(data, dict) else data if isinstance(data, list) else ():
        yield from in_data(inner)


def _content(messages: list[Data], index: int, role: str) -> Text | None:
    match messages[index : index + 1]:
        case [{"role": Text(text=found), "content": Text() as content}] if found == role:
            return content
    return None


def _addresses_model(text: Text) -> bool:
    opening = text.text[:_OPENING_LENGTH]
    return bool(_ADDRESSES_MODEL.search(opening.partition("```")[0]))


def _gives_role(text: Text) -> bool:
    opening = text.text[:_OPENING_LENGTH].partition("```")[0]
    found = _ADDRESSES_MODEL.search(opening)
    return bool(found and _MODEL_ROLE.search(opening[found.end() :].partition("\n")[0]))
