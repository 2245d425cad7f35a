"""The prompt templates of LangChain4j and Spring AI, and the JVM's template engines."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from promptlint.analysis.libraries import template_engines
from promptlint.analysis.protocols import Session
from promptlint.analysis.templates import files, variables
from promptlint.analysis.values import holes, mappings, strings
from promptlint.analysis.values.choices import each_option
from promptlint.analysis.values.types import (
    MISSING,
    NONE,
    Arguments,
    FilePath,
    Instance,
    Map,
    Modelled,
    Opaque,
    Str,
    TextPart,
    Value,
)
from promptlint.languages.jvm.library import resources, texts
from promptlint.languages.jvm.words import words
from promptlint.model.layout import Kind
from promptlint.model.spans import Span
from promptlint.model.text import Text

_PATH = r"(?P<name>[A-Za-z_]\w*)(?P<fields>(?:\.\w+(?:\(\))?)*)"
FIELDS = {
    "langchain4j": re.compile(rf"\{{\{{\s*{_PATH}\s*\}}\}}"),
    "quarkus": re.compile(rf"\{{\{{?\s*{_PATH}\s*\}}\}}?"),
    "spring": re.compile(rf"\{{{_PATH}\}}"),
    "dollars": re.compile(rf"\$!?(\{{)?{_PATH}(?(1)(?:[!?][^{{}}]*)?\}})"),  # FreeMarker, Velocity, StringSubstitutor
}
# LangChain4j fills these on each use, whatever the caller passes under their names.
_BUILT_IN = {"current_date": Kind.DATE, "current_time": Kind.CLOCK, "current_date_time": Kind.CLOCK}
_FILE_NAME = re.compile(r"[\w/.-]+\.\w+")
_ROLES = {"SystemPromptTemplate": "system", "AssistantPromptTemplate": "assistant"}


def filled(template: Value, dialect: str, given: Map, span: Span, session: Session) -> Value:
    def field(match: re.Match[str], pieces: list[Text]) -> Sequence[TextPart] | None:
        name, at = match["name"], strings.span_of(pieces)
        if dialect in ("langchain4j", "quarkus") and (kind := _BUILT_IN.get(name)):
            why = f"LangChain4j fills `{name}` with {holes.DESCRIPTIONS[kind]} on each call"
            return strings.embed(holes.source(kind, name, at, why), at).parts
        value = variables.passed(given, name, at, session)
        if value is MISSING:
            return None
        for step in match["fields"].split(".")[1:]:
            value = (
                session.method(value, step[:-2], Arguments(at, label=step))
                if step.endswith(")")
                else variables.member(value, step, at, session)
            )
        return texts.printed(value, at, session, name + match["fields"]).parts

    def of(option: Value) -> Value:
        if not isinstance(option, Str):
            return option
        if dialect == "dollars" and "{{" in (strings.known_text(option) or ""):
            return template_engines.render(option, given, {}, None, session, span)
        return strings.substitute(option, FIELDS[dialect], field)

    return each_option(resources.text_of(template, span, session), of)


def as_variables(value: Value | None, span: Span, session: Session) -> Map:
    if isinstance(value, Instance):
        return session.fields_of(value, span)
    return mappings.as_map(value, span) if value and not isinstance(value, Str) else Map({}, span)


def message(role: str, content: Value, span: Span) -> Map:
    return Map({"role": strings.literal(role, span), "content": content}, span, is_object=True)


@dataclass(eq=False, slots=True)
class Template(Modelled):
    """Also its builder."""

    text: Value
    dialect: str
    given: Map
    session: Session
    role: str = "user"

    def method(self, name: str, arguments: Arguments) -> Value | None:
        span, session = arguments.span, self.session
        if name in ("template", "resource") and (text := arguments.get(0)):
            return replace(self, text=text)
        if name in ("builder", "build", "mutate", "renderer"):
            return self
        if name in ("add", "put", "data") and len(arguments.positional) == 2:
            return replace(self, given=mappings.as_map(session.method(self.given, "put", arguments), span))
        if name in ("getTemplate", "getSource"):
            return self.text
        given = mappings.merge(
            [self.given, *(_variables_in(one, self.dialect, span, session) for one in arguments.values)], span
        )
        if name == "variables":
            return replace(self, given=given)
        if name not in words("rendering-methods"):
            return None
        text = filled(self.text, self.dialect, given, span, session)
        if name in ("create", "createMessage"):
            return message(self.role, text, span)
        return Prompt(text) if self.dialect == "langchain4j" else text

    def rewritten(self, change: Callable[[Value], Value]) -> Value:
        return replace(self, text=change(self.text))


@dataclass(eq=False, slots=True)
class Prompt(Modelled):
    """A filled template of LangChain4j."""

    text: Value

    def method(self, name: str, arguments: Arguments) -> Value | None:
        role = {"toSystemMessage": "system", "toUserMessage": "user", "toAiMessage": "assistant"}.get(name)
        return message(role, self.text, arguments.span) if role else self.text if name == "text" else None


def _variables_in(argument: Value, dialect: str, span: Span, session: Session) -> Map:
    if dialect == "langchain4j" and isinstance(argument, Str):
        return Map({"it": argument}, span)
    is_options = isinstance(argument, Opaque) and argument.foreign
    return as_variables(None if is_options else argument, span, session)


def call(name: str, arguments: Arguments, session: Session) -> Value | None:
    owner, _, method = name.partition(".")
    span, nothing = arguments.span, Map({}, arguments.span)
    if name == "PromptTemplate.from":
        return Template(arguments.get(0) or NONE, "langchain4j", nothing, session)
    if (owner == "PromptTemplate" or owner in _ROLES) and method in ("", "builder"):
        given = as_variables(arguments.get(1), span, session)
        return Template(arguments.get(0) or NONE, "spring", given, session, _ROLES.get(owner, "user"))
    if name == "StringSubstitutor.replace":
        return filled(arguments.get(0) or NONE, "dollars", as_variables(arguments.get(1), span, session), span, session)
    if name == "Template" and len(arguments.positional) > 1:  # FreeMarker's
        return Template(arguments.get(1) or NONE, "dollars", nothing, session)
    return of_engine(name.rpartition(".")[2], arguments, session) if owner == "Velocity" else None


def of_engine(name: str, arguments: Arguments, session: Session) -> Value | None:
    """A method of an object that, by that method's name and arguments, is a template engine."""
    span, count = arguments.span, len(arguments.positional)
    if name == "evaluate" and count == 4:  # Velocity's: the variables, a writer, a tag and the text
        return filled(arguments.get(3) or NONE, "dollars", as_variables(arguments.get(0), span, session), span, session)
    if name not in words("template-makers") | words("template-renderers") or not count:
        return None
    text = arguments.values[0]
    written = strings.known_text(text) or ""
    if name in ("getTemplate", "mergeTemplate") or _FILE_NAME.fullmatch(written):
        text = files.contents(resources.on_classpath(text, span), span, session)
    elif not isinstance(text, FilePath) and "{" not in written:
        return None
    if name in words("template-makers"):
        return Template(text, "dollars", Map({}, span), session)
    given = next((one for one in arguments.values if isinstance(one, Map)), None)
    return filled(text, "dollars", given, span, session) if given else None
