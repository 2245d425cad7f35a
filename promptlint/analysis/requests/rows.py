"""Reads the request out of a call to an SDK or a framework, as its row describes."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from promptlint.analysis.knowledge.knowledge import in_package
from promptlint.analysis.knowledge.rows import Sink
from promptlint.analysis.libraries import prompt_templates
from promptlint.analysis.protocols import Session
from promptlint.analysis.requests.request import Argument, Request
from promptlint.analysis.templates import files, placeholders
from promptlint.analysis.values import clocks, holes, logic, mappings, sequences, strings
from promptlint.analysis.values.choices import each_option, is_none, keep_options, options_of
from promptlint.analysis.values.items import per_call_item
from promptlint.analysis.values.types import (
    MISSING,
    NONE,
    Arguments,
    Foreign,
    Function,
    Instance,
    Key,
    Lazy,
    Map,
    Opaque,
    Seq,
    Serialised,
    Str,
    Value,
    force,
)
from promptlint.model.layout import Kind
from promptlint.model.spans import Span

_MODEL_KEYS = ("model", "model_name", "model_id", "id")
_URL_KEYS = ("base_url", "api_base", "openai_api_base")
_SECTION_BREAK = "\n\n"


def build(
    row: Sink, word: str, client: Foreign | None, arguments: Arguments, callee: str, session: Session
) -> Request | None:
    span = arguments.span
    earlier = [_named(name, given, session) for name, given in reversed(list(client.calls()))] if client else []
    # A client's own unknown options cannot reach the prompt; an agent's or a bound model's can.
    is_client = row.api not in ("langchain", "gemini") and row.reach == "request"
    earlier = [replace(one, rest=None) if is_client else one for one in earlier]
    package = client.name.partition(".")[0] if client else ""
    options = mappings.merge([Map({}, span), *earlier, _named(f"{package}.{word}", arguments, session, row)], span)
    for path in row.body:
        options = _with_body(options, path, session)
    is_own_package = in_package(client.name if client else "", row.package) or row in session.knowledge.own_sinks
    request = Request(span, callee, "request" if row.reach == "request" else "agent", options=options, api=row.api)
    request.is_certain = is_own_package and row.reach == "request"
    request.platform = _platform(row, client, options, session)
    if row.api == "http" and not _read_url(request, options, session):
        return None
    for parts, paths in ((request.tools, row.tools), (request.messages, row.messages), (request.user, row.user)):
        parts += _parts(options, paths, session)
    request.system = list(_system(row, options, request, session))
    if row.reach == "request" and not (request.messages or request.user or request.system):
        if options.is_closed or not is_own_package:
            return None
        request.messages = [Argument(session.subscript(options, strings.literal("messages", span), span), span)]
    if word in session.knowledge.words["history-keepers"]:
        turns = Argument(holes.source(Kind.HISTORY, "the turns so far", span), span)
        request.messages.insert(len(request.messages) - word.startswith("send"), turns)
    if row.api == "instructor" and isinstance(context := options.get("context"), Map):
        request.messages = [_rendered(part, context, session) for part in request.messages]
    request.model = _model(request, next(_parts(options, row.model, session), None), session)
    request.unseen = tuple(
        f"`{name}`" for name in options.entries if session.knowledge.matches("unseen-arguments", str(name))
    )
    if row.reach == "agent":
        request.unseen += ("the framework",)
    if row.marks_itself or _is_on(options.get("cache")) or options.get("middleware"):
        request.hidden_marker = "the framework"
    elif not options.is_closed:
        request.hidden_marker = "`**` arguments that are not known"
    return request


def _rendered(messages: Argument, context: Map, session: Session) -> Argument:
    template = prompt_templates.PromptTemplate(
        sequences.as_seq(force(messages.value)), "jinja2", Map({}, messages.span), session
    )
    return messages._replace(value=template.filled(context))


def _named(qualified: str, arguments: Arguments, session: Session, row: Sink | None = None) -> Map:
    """A call's arguments, all by name."""
    package, word = qualified.partition(".")[0], qualified.rpartition(".")[2]
    table = session.knowledge.positional
    rows = (
        [row]
        if row
        else [one for one in session.knowledge.sinks_by_word.get(word, ()) if in_package(qualified, one.package)]
    )
    names = table.get(f"{package}.{word}") or table.get(word) or (rows[0].positional if rows else ())
    keywords = mappings.of_keywords(arguments)
    entries: dict[Key, Value | Lazy] = dict(zip(names, arguments.positional, strict=False))
    spans: dict[Key, Span] = {name: arguments.span_of(index) for index, name in enumerate(names) if name in entries}
    given = replace(keywords, entries={**entries, **keywords.entries}, spans={**spans, **keywords.spans})
    if names or len(arguments.positional) != 1 or not isinstance(record := next(options_of(arguments.values[0])), Map):
        return given
    return mappings.merge([arguments.values[0], given], record.span)  # one record of options, in place of keywords


def _as_options(value: Value, span: Span, session: Session) -> Value:
    """A dict, JSON text or configuration object, as a dict."""

    def of(option: Value) -> Value:
        if isinstance(option, Serialised):
            return _as_options(option.data, span, session)
        if isinstance(option, Seq):
            return _as_options(per_call_item(option, span, "a request"), span, session)
        if isinstance(option, Instance):
            return session.fields_of(option, span)
        if isinstance(option, Opaque) and option.foreign and option.foreign.call:
            return _named(option.foreign.name.removesuffix("()"), option.foreign.call, session)
        return option

    return each_option(value, of)


def _with_body(options: Map, path: str, session: Session) -> Map:
    body = next(_parts(options, (path,), session), None)
    if body is None:
        return options
    return mappings.merge([options, _as_options(force(body.value), body.span, session)], options.span)


def _parts(options: Map, paths: tuple[str, ...], session: Session) -> Iterator[Argument]:
    for path in paths:
        first, *deeper = path.split(".")
        if first not in options.entries:
            continue
        value, span = options.entries[first], options.span_of(first)
        for key in deeper:
            inner = mappings.as_map(_as_options(force(value), span, session), span)
            value = mappings.get(inner, strings.literal(key, span), MISSING, span, session.subscript)
            span = inner.span_of(key)
        if value is not MISSING:
            yield Argument(value, span)


def _system(row: Sink, options: Map, request: Request, session: Session) -> Iterator[Argument]:
    keys = row.system
    if row.api == "agno" and _is_on(options.get("system_message")):
        keys = ("system_message",)
    if row.api == "google-adk" and "static_instruction" in options.entries:
        keys = ("global_instruction", "static_instruction")
        request.user += _parts(options, ("instruction",), session)
    if row.api == "crewai":
        options = mappings.merge([_crew_config(options, session), options], options.span)
    parts = [
        Argument(Lazy(partial(_instructions, part, row, session)), part.span) for part in _parts(options, keys, session)
    ]
    parts += _switched_on(row, options, session)
    if row.reach == "request" or not all(isinstance(force(part.value), Str | Opaque) for part in parts):
        yield from parts
    elif parts:
        # A framework joins these into one text.
        texts = Seq([strings.embed(force(part.value), part.span) for part in parts])
        yield Argument(
            strings.join(strings.literal(_SECTION_BREAK, parts[0].span), texts, parts[0].span), parts[0].span
        )


def _instructions(part: Argument, row: Sink, session: Session) -> Value:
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
            return strings.join(
                strings.literal("\n", part.span),
                option.with_parts([each_option(p, of) if isinstance(p, Value) else p for p in option.parts]),
                part.span,
            )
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
        if switch.api != row.api or any(_is_on(force(part.value)) for part in _parts(options, switch.unless, session)):
            continue
        for name in switch.switch:
            part = next(_parts(options, (name,), session), None)
            if part and _is_on(force(part.value)):
                pattern = options.get(switch.format) if switch.format else None
                kind = Kind.CLOCK if pattern and not is_none(pattern) else Kind(switch.kind)
                value = holes.source(
                    kind, name, part.span, f"`{name}` makes the framework add {holes.DESCRIPTIONS[kind]}"
                )
                yield Argument(
                    clocks.formatted(value, pattern) if pattern and not is_none(pattern) else value, part.span
                )


def _is_on(value: Value | None) -> bool:
    return value is not None and any(logic.truth(option) for option in options_of(value))


def _platform(row: Sink, client: Foreign | None, options: Map, session: Session) -> str:
    knowledge = session.knowledge
    for key in _URL_KEYS:
        url = keep_options(options.get(key) or NONE, lambda option: not is_none(option))
        if url is not None:
            return _host(url, session) or "custom"
    names = client.name.replace("()", "").split(".") if client else []
    if (
        client
        and not in_package(client.name, row.package)
        and row.package
        and not any(n in knowledge.platforms for n in names)
    ):
        return "custom"  # another vendor's client, in this one's shape
    if names[:1] == ["instructor"] and client:
        wrapped = [given.get(0) for _, given in client.calls()]
        names += [
            name
            for one in wrapped
            if isinstance(one, Opaque) and one.foreign
            for name in one.foreign.name.replace("()", "").split(".")
        ]
    return next((knowledge.platforms[name] for name in reversed(names) if name in knowledge.platforms), row.platform)


def _text_of(url: Value) -> str:
    values = [option.default if isinstance(option, Opaque) else option for option in options_of(url)]
    return "".join(piece.text for value in values if isinstance(value, Str) for piece in strings.texts_in(value))


def _host(url: Value, session: Session) -> str:
    text = _text_of(url)
    return next((platform for host, platform in session.knowledge.hosts.items() if host in text), "")


def _read_url(request: Request, options: Map, session: Session) -> bool:
    url = options.get("url") or NONE
    text = _text_of(url)
    request.api = next((api for end, api in session.knowledge.endpoints.items() if end in text), "")
    request.platform = _host(url, session) or _host(options.get("base_url") or NONE, session) or "custom"
    return bool(request.api)


def _model(request: Request, given: Argument | None, session: Session) -> Argument | None:
    """The model's ID, which a framework may wrap in an object."""
    if given is None:
        return None

    def of(option: Value) -> Value:
        if not (isinstance(option, Opaque) and option.foreign and option.foreign.call):
            return option
        settings = mappings.merge([mappings.of_keywords(call) for _, call in option.foreign.calls()], given.span)
        request.platform = _platform(Sink(platform=request.platform), option.foreign, settings, session)
        first = next(call for _, call in reversed(list(option.foreign.calls())))
        return next(filter(None, map(settings.get, _MODEL_KEYS)), None) or first.get(0) or option

    if request.reach == "request":
        return given
    return Argument(each_option(force(given.value), of), given.span)
