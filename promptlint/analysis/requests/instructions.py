"""The system prompt that a framework puts together from its arguments, its switches and decorated functions."""

from collections.abc import Iterator
from functools import partial

from promptlint.analysis.knowledge.rows import Sink
from promptlint.analysis.libraries import prompt_templates
from promptlint.analysis.protocols import Session
from promptlint.analysis.request import Argument, Request
from promptlint.analysis.requests.options import is_on, of_calls, parts
from promptlint.analysis.templates import files, placeholders
from promptlint.analysis.values import clocks, holes, mappings, sequences, strings
from promptlint.analysis.values.choices import each_option, is_none
from promptlint.analysis.values.types import (
    NONE,
    Arguments,
    Foreign,
    Function,
    Lazy,
    Map,
    Opaque,
    Seq,
    Str,
    Value,
    force,
)
from promptlint.ir import nodes, shapes
from promptlint.model.layout import Kind
from promptlint.model.spans import Span

_SECTION_BREAK = "\n\n"


def add(request: Request, row: Sink, client: Foreign | None, options: Map, session: Session) -> None:
    keys = row.system
    if row.api == "agno" and is_on(options.get("system_message")):
        keys = ("system_message",)
    if row.api == "google-adk" and "static_instruction" in options.entries:
        keys = ("global_instruction", "static_instruction")
        request.user += parts(options, ("instruction",), session)
    if row.api == "crewai":
        options = mappings.merge([_crew_config(options, session), options], options.span)
    if row.api == "pydantic-ai":
        return _literals_first(request, row, client, options, session)
    found = [_lazily(part, row, session) for part in parts(options, keys, session)]
    found += _switched_on(row, options, session)
    request.system = found if row.reach == "request" else _joined(found)
    return None


def _literals_first(request: Request, row: Sink, client: Foreign | None, options: Map, session: Session) -> None:
    """The system prompt, then the literal instructions as one block, then a block for each function's."""
    places = [request.sink, *(given.span for _, given in client.calls())] if client else [request.sink]

    def decorated(*names: str) -> list[Argument]:
        return [Argument(one, one.scope.span) for one in _decorated_by(places, names, session)]

    prompts = [*parts(options, ("system_prompt",), session), *decorated("system_prompt")]
    request.system = _joined([_lazily(part, row, session) for part in prompts])
    # Those of a run are added to the agent's own.
    layers = (*(of_calls(client, session) if client else ()), options)
    given = {part.span: part for layer in layers for part in parts(layer, ("instructions",), session)}
    for part in (*given.values(), *decorated("instructions")):
        value = force(part.value)
        items = value.parts if isinstance(value, Seq) else (value,)
        late = [one for one in items if isinstance(one, Function)]
        request.late_system += [_lazily(Argument(one, part.span), row, session) for one in late]
        if literals := [one for one in items if one not in late]:
            request.system.append(_lazily(Argument(Seq(literals) if items[1:] else value, part.span), row, session))
    request.tools += decorated("tool", "tool_plain")


def _decorated_by(agent: list[Span], names: tuple[str, ...], session: Session) -> Iterator[Function]:
    """The functions under `@agent.name`, for the agent that one of some calls builds."""
    for file in session.names.index.files_with(*(f".{name}" for name in names)):
        for field in sorted((one for name in names for one in file.fields.get(name, ())), key=lambda one: one.span):
            decorator = shapes.call_of(field) or field
            if isinstance(function := decorator.parent, nodes.Function) and decorator in function.decorators:
                owner = session.evaluate(field.owner)
                if isinstance(owner, Opaque) and owner.foreign and getattr(owner.foreign.call, "span", None) in agent:
                    yield Function(file.scopes[function], is_bare=True)


def _joined(found: list[Argument]) -> list[Argument]:
    """A framework joins texts into one."""
    if not found or not all(isinstance(force(part.value), Str | Opaque) for part in found):
        return found
    texts, span = Seq([strings.embed(force(part.value), part.span) for part in found]), found[0].span
    return [Argument(strings.join(strings.literal(_SECTION_BREAK, span), texts, span), span)]


def _lazily(part: Argument, row: Sink, session: Session) -> Argument:
    return Argument(Lazy(partial(_as_text, part, row, session)), part.span)


def _as_text(part: Argument, row: Sink, session: Session) -> Value:
    """A framework's system prompt, which may be a function, a list of lines or a template."""
    unseen = holes.unknown("the agent's state", part.span, "the framework passes it")

    def of(option: Value) -> Value:
        if isinstance(option, Function):
            return session.call(option, Arguments(part.span, more_positional=unseen, label="instructions"))
        if isinstance(option, prompt_templates.PromptTemplate):
            return option.filled(Map({}, part.span, rest=unseen))
        if isinstance(option, Str) and row.fills_braces:
            return placeholders.fill_names(option, session)
        if isinstance(option, Seq) and row.reach == "agent" and row.api in ("agno", "pydantic-ai"):
            lines = sequences.map_items(option, lambda line: Seq([each_option(line, of)]), part.span)
            separator = "\n" if row.api == "agno" else _SECTION_BREAK
            return strings.join(strings.literal(separator, part.span), lines, part.span)
        if isinstance(option, Map) and row.api == "claude-agent-sdk":
            if path := option.get("path"):
                return files.contents(files.as_path(path, part.span), part.span, session)
            preset = holes.source(Kind.DOCUMENT, "the preset", part.span) if "preset" in option.entries else Str()
            own = option.get("append") or option.get("prompt") or Str()
            return strings.concat([strings.to_text(preset, part.span), strings.embed(own, part.span)])
        return option

    return each_option(force(part.value), of)


def _crew_config(options: Map, session: Session) -> Value:
    """`config=self.agents_config["name"]` is that entry of `config/agents.yaml`."""
    config = options.get("config")
    if not isinstance(config, Opaque) or "agents_config" not in config.label:
        return NONE
    span = options.span_of("config")
    agents = files.parsed(files.read("config/agents.yaml", span, session), "yaml", span, session)
    return (isinstance(agents, Map) and agents.get(config.label.rpartition("[")[2].strip('"]'))) or NONE


def _switched_on(row: Sink, options: Map, session: Session) -> Iterator[Argument]:
    for switch in session.knowledge.switches:
        if switch.api != row.api or any(is_on(force(part.value)) for part in parts(options, switch.unless, session)):
            continue
        for name in switch.switch:
            part = next(parts(options, (name,), session), None)
            if part and is_on(force(part.value)):
                pattern = options.get(switch.format) if switch.format else None
                kind = Kind.CLOCK if pattern and not is_none(pattern) else Kind(switch.kind)
                value = holes.source(
                    kind, name, part.span, f"`{name}` makes the framework add {holes.DESCRIPTIONS[kind]}"
                )
                yield Argument(
                    clocks.formatted(value, pattern) if pattern and not is_none(pattern) else value, part.span
                )
