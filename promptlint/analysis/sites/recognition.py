"""Tells, from names and wording alone, which files and keys plainly hold a system prompt."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from promptlint.analysis.knowledge.knowledge import snake_case
from promptlint.analysis.wording import wording
from promptlint.formats.scalars import Data
from promptlint.model.text import Text

JINJA_SUFFIXES = (".j2", ".jinja", ".jinja2")
_TEMPLATE_SUFFIXES = (*JINJA_SUFFIXES, ".mustache", ".hbs", ".tmpl", ".prompt")
_PROSE_SUFFIXES = (".md", ".txt")
_OPENING_LENGTH = 400


class Prompt(NamedTuple):
    system: Text
    user: Text | None = None
    named: bool = True  # else only its wording makes it one, and it may be sent as a user message


def may_be_prompt_file(path: str) -> bool:
    stem, suffix = posixpath.splitext(path.lower())
    if suffix in _TEMPLATE_SUFFIXES:  # `page.html.j2` and `nginx.conf.j2` say what they make
        inner = posixpath.splitext(stem)[1]
        return inner in ("", ".system", *_PROSE_SUFFIXES, ".prompt") and not wording("not-shipped").search(path)
    about_prompts = suffix in (*_PROSE_SUFFIXES, ".json") and wording("about-prompts").search(path)
    return bool(about_prompts or suffix in (".yaml", ".yml", ".toml")) and not wording("not-shipped").search(path)


def in_file(path: str, text: Text) -> Iterator[Prompt]:
    name = snake_case("/".join(path.split("/")[-2:]))
    if wording("user-word").search(posixpath.basename(name)):
        return
    # A Markdown page about system prompts has such a name too, so there the wording must agree.
    name_is_enough = wording("system-name").search(name) and not path.endswith(".md")
    if name_is_enough or (wording("system-word").search(name) and addresses_model(text.text)):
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
            if wording("system-key").fullmatch(key):
                topic = key.rpartition("sys")[0]
                user = next((texts[k] for k in texts if k.startswith(topic) and wording("user-key").fullmatch(k)), None)
                if "prompt" in key or addresses_model(text.text) or (user and " " in user.text and "\n" in text.text):
                    yield Prompt(text, user)
            elif wording("prompt-key").fullmatch(key) and not wording("user-key").fullmatch(key) and _gives_role(text):
                yield Prompt(text, named=False)
    for inner in data.values() if isinstance(data, dict) else data if isinstance(data, list) else ():
        yield from in_data(inner)


def _content(messages: list[Data], index: int, role: str) -> Text | None:
    match messages[index : index + 1]:
        case [{"role": Text(text=found), "content": Text() as content}] if found == role:
            return content
    return None


def addresses_model(text: str) -> bool:
    opening = text[:_OPENING_LENGTH]
    return bool(wording("addresses-model").search(opening.partition("```")[0]))


def _gives_role(text: Text) -> bool:
    opening = text.text[:_OPENING_LENGTH].partition("```")[0]
    found = wording("addresses-model").search(opening)
    return bool(found and wording("model-role").search(opening[found.end() :].partition("\n")[0]))
