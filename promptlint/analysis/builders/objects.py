"""A builder, and what it builds: a record in the shape that providers take, which knows its row."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from promptlint.analysis.builders.rows import Builder
from promptlint.analysis.protocols import Session
from promptlint.analysis.values import holes, mappings, sequences, strings
from promptlint.analysis.values.choices import each_option, is_none, options_of
from promptlint.analysis.values.types import (
    MISSING,
    NONE,
    Arguments,
    Class,
    Function,
    Key,
    Lazy,
    Map,
    Opaque,
    Seq,
    Serialised,
    Value,
    changed,
    force,
)
from promptlint.model.spans import Span

SPREAD = "..."
PARAMETERS = "params"
_STEP = re.compile(r"(?P<key>\w+)(?P<how>\+|\*|!)?(?P<wrapper>\w*)")
_MAKERS = re.compile(r"|builder|[A-Z]\w*Builder|Builder|create|from|of|\w*[a-z]Message")
_KEEPS = ("build", "builder", "mutate", "toBuilder", "clone", "copy")


@dataclass(eq=False)
class Built(Map):
    """`rest` stands for an earlier state or for options that are out of sight."""

    row: Builder = None  # type: ignore[assignment]


def blank(row: Builder, span: Span, rest: Opaque | None = None) -> Built:
    given = {"role": row.role, "api": row.api if row.platform else "", "platform": row.platform}
    entries: dict[Key, Value | Lazy] = {key: strings.literal(text, span) for key, text in given.items() if text}
    return Built(entries, span, rest, is_object=True, row=row)


def made(row: Builder, member: str, arguments: Arguments, session: Session) -> Value:
    """What a constructor or a static method of a row's class gives."""
    built = blank(row, arguments.span)
    if member in row.methods or not _MAKERS.fullmatch(member):
        return with_call(built, member, arguments, session)
    return _with_steps(built, row.arguments, arguments, session)


def method(built: Built, name: str, arguments: Arguments, session: Session) -> Value:
    service = built.get("service")
    if name in built.row.sends or (isinstance(service, Class) and session.names.methods(service.scope, name)):
        return holes.unknown(arguments.label, arguments.span, "it is a model's reply")
    if arguments.positional or arguments.keywords or name in _KEEPS:
        return with_call(built, name, arguments, session)
    steps = built.row.steps(name.removeprefix("get"))
    if built.row.sends or not (steps and (step := _STEP.fullmatch(steps[0]))):
        return built
    key = "content" if step["key"] == "text" and "role" in built.entries else step["key"]
    found = built.get(key) or holes.forget(holes.summary(built.rest or NONE, name, built.span), name, arguments.span)
    return found.parts[0] if key == "content" and isinstance(found, Seq) and len(found.items or ()) == 1 else found  # type: ignore[return-value]


def with_call(built: Built, name: str, arguments: Arguments, session: Session) -> Value:
    return _with_steps(built, built.row.steps(name), arguments, session)


def _with_steps(built: Built, steps: Sequence[str], arguments: Arguments, session: Session) -> Value:
    given: list[tuple[str, Value | Lazy, int | str]] = [
        (steps[min(at, len(steps) - 1)], one, at) for at, one in enumerate(arguments.positional) if steps
    ]
    if steps and arguments.more_positional:
        given.append((steps[-1], arguments.more_positional, len(given)))
    given += [(step, one, key) for key, one in arguments.keywords.items() for step in built.row.steps(key)[:1]]
    result: Value = built
    for step, value, key in given:
        result = each_option(result, partial(_with_step, step, value, arguments.span_of(key), arguments, session))
        if "*" in step:
            break
    return result


def _with_step(step: str, value: Value | Lazy, span: Span, call: Arguments, session: Session, built: Value) -> Value:
    assert isinstance(built, Built)
    if step == SPREAD:
        return each_option(force(value), lambda one: spread(built, _configured(one, built.row, span, session)))
    found = _STEP.fullmatch(step)
    assert found, step
    key, how, wrapper = found.group("key", "how", "wrapper")
    if how == "+":
        return each_option(force(value), lambda one: _with_items(built, key, wrapper, one, span, session))
    if how == "*":
        pair = Seq([Seq(call.values, is_tuple=True)]) if len(call.positional) == 2 else force(value)
        return _with(built, key, mappings.merge([built.get(key) or NONE, pair], span), span)
    if how == "!":
        return _with(built, key, value, span)
    if built.row.notation and isinstance(function := force(value), Function):
        return each_option(_configured(function, built.row, span, session), partial(_with_template, built, key, span))
    return _with(built, key, Lazy(lambda: _configured(force(value), built.row.table.blank, span, session)), span)


def _with(built: Built, key: str, value: Value | Lazy, span: Span) -> Built:
    return changed(built, entries={**built.entries, key: value}, spans={**built.spans, key: span})


def _configured(value: Value, row: Builder, span: Span, session: Session) -> Value:
    """A lambda in the place of an object fills in a builder of that object."""
    if not isinstance(value, Function):
        return value
    return session.call(value, Arguments(span, [Built({}, span, is_object=True, row=row.table.blank)]))


def _with_template(built: Built, key: str, span: Span, template: Value) -> Value:
    if not isinstance(template, Built):
        return _with(built, key, template, span)
    if "text" in template.entries:
        built = _with(built, key, template.entries["text"], template.span_of("text"))
    if given := template.get(PARAMETERS):
        name = f"{key} {PARAMETERS}"
        built = _with(built, name, mappings.merge([built.get(name) or NONE, given], span), span)
    return built


def _with_items(built: Built, key: str, wrapper: str, value: Value, span: Span, session: Session) -> Value:
    value = _configured(value, built.row, span, session) if key != "transformers" else value
    if isinstance(value, Built) and value.row.is_options and value.row is not value.row.table.blank:
        return spread(built, value)
    if wrapper == "cachePoint":
        value = Seq([value, Map({wrapper: Map({}, span)}, span)])
    elif wrapper:
        value = Map({"role": strings.literal(wrapper, span), "content": value}, span, spans={"content": span})
    is_many = isinstance(value, Seq) or (isinstance(value, Opaque) and key != "content")
    if key not in built.entries and isinstance(value, Opaque):
        return _with(built, key, value, span)
    items = sequences.concat(_listed(built, key), value if is_many else Seq([value]))
    return _with(built, key, items, span)


def _listed(built: Built, key: str) -> Value:
    return mappings.or_else(built.get(key) or MISSING, Seq())


def spread(built: Built, options: Value) -> Built:
    """With all that another object sets."""
    options = options.data if isinstance(options, Serialised) else options
    if is_none(options):
        return built
    if not isinstance(options, Map):
        unseen = holes.forget(holes.summary(options, "its options", built.span), "its options", built.span)
        earlier = built.rest.pending if isinstance(built.rest, Opaque) else ()
        return changed(built, rest=changed(unseen, pending=(*earlier, *unseen.pending)))
    merged = mappings.merge([built, options], built.span)
    return changed(built, entries=merged.entries, spans=merged.spans, rest=merged.rest)


def among(value: Value) -> list[Built]:
    return [one for one in options_of(value) if isinstance(one, Built)]
