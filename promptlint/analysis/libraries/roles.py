"""Who speaks in a message, as its class or its `role` says."""

import re

from promptlint.analysis.knowledge.knowledge import Knowledge
from promptlint.analysis.values import strings
from promptlint.analysis.values.choices import options_of
from promptlint.analysis.values.types import Arguments, Key, Lazy, Map, Opaque, Value
from promptlint.model.spans import Span

_ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model"), "assistant"),
    **dict.fromkeys(("tool", "function"), "tool"),
}
_FACTORY = re.compile(r"Message\.(?:from_)?([a-z]+)(?:_message)?$")
CONTENT_KEYS = ("content", "text", "parts", "blocks", "contents", "message", "template", "prompt")


def role_named(word: str) -> str:
    return _ROLES.get(word.lower(), "")


def role_of(value: Value | None) -> str:
    """The role that a string or a member of an enum stands for."""
    found = {_role_of_one(option) for option in options_of(value)} if value else set()
    return found.pop() if len(found) == 1 else "system" if found == {"system", ""} else ""


def _role_of_one(value: Value) -> str:
    if not isinstance(value, Opaque):
        return role_named(strings.known_text(value) or "")
    if value.foreign and "()" not in value.foreign.name:
        return role_named(value.foreign.name.removesuffix(".value").rpartition(".")[2])
    return role_named(strings.known_text(value.default) or "") or ("system" if "system" in value.label.lower() else "")


def role_of_class(name: str, knowledge: Knowledge) -> str:
    return next((row.role for row in knowledge.sinks_by_word.get(name, ()) if row.reach == "message"), "")


def role_of_factory(dotted: str) -> str:
    """`Message.system(...)`, `ChatMessage.from_user(...)`."""
    found = _FACTORY.search(dotted)
    return role_named(found[1]) if found else ""


def message_from(dotted: str, arguments: Arguments, knowledge: Knowledge, is_own: bool) -> Map | None:
    """A message object, as a dict. The project's own classes are followed instead, unless their name gives the role."""
    name = dotted.rpartition(".")[2]
    role, position = role_of_class(name, knowledge) or role_of_factory(dotted), 0
    role = role or (role_named(name) if knowledge.matches("message-makers", dotted) else "")
    entries: dict[Key, Value | Lazy] = {**arguments.keywords}  # type: ignore[dict-item]
    if role and "role" not in entries:  # a project's own `AIMessage` may be any message
        entries["role"] = strings.literal(role, arguments.span)
    elif is_own or not name[:1].isupper():
        return None
    elif "role" not in entries:
        if not (name.endswith("Message") and role_of(first := arguments.get(0)) and first):
            return None
        entries["role"], position = first, 1
    spans: dict[Key, Span] = {key: arguments.span_of(key) for key in arguments.keywords}
    if position < len(arguments.positional):
        entries["content"], spans["content"] = arguments.positional[position], arguments.span_of(position)
    return Map(entries, arguments.span, spans=spans, is_object=True)
