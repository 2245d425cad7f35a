"""Reads the request out of a call to an SDK or a framework, as its row describes."""

from dataclasses import replace

from promptlint.analysis.knowledge.knowledge import in_package
from promptlint.analysis.knowledge.rows import Sink
from promptlint.analysis.libraries import prompt_templates
from promptlint.analysis.protocols import Session
from promptlint.analysis.request import Argument, Request
from promptlint.analysis.requests import cache_objects, instructions, platforms
from promptlint.analysis.requests.options import named, of_calls, parts, with_bodies
from promptlint.analysis.values import holes, mappings, sequences, strings
from promptlint.analysis.values.choices import is_none, options_of
from promptlint.analysis.values.types import NONE, Arguments, Choice, Foreign, Map, Opaque, Seq, Value, force
from promptlint.model.layout import Kind


def build(
    row: Sink, word: str, client: Foreign | None, arguments: Arguments, callee: str, session: Session
) -> Request | None:
    span, words = arguments.span, session.knowledge.words
    earlier = of_calls(client, session) if client else []
    # A client's own unknown options cannot reach the prompt; an agent's or a bound model's can.
    is_client = row.api not in ("langchain", "gemini") and row.reach == "request"
    earlier = [replace(one, rest=None) if is_client else one for one in earlier]
    package = client.name.partition(".")[0] if client else ""
    layers = [Map({}, span), *earlier, named(f"{package}.{word}", arguments, session, row)]
    options = mappings.merge([with_bodies(one, row.body, session) for one in layers], span)
    options = _routed(options, session) if "model_list" in options.entries else options
    is_own_package = in_package(client.name if client else "", row.package) or row in session.knowledge.own_sinks
    request = Request(span, callee, "request" if row.reach == "request" else "agent", options=options, api=row.api)
    is_spelled_out = bool(row.model) and options.entries.keys() >= {*row.model, *row.messages}
    request.is_certain = (is_own_package or is_spelled_out) and row.reach == "request"
    request.is_other_vendor = client is not None and not is_own_package
    request.client = client
    request.platform = platforms.of_client(row, client, options, session)
    if row.api == "http" and not _read_url(request, options, session):
        return None
    for found, paths in ((request.tools, row.tools), (request.messages, row.messages), (request.user, row.user)):
        found += parts(options, paths, session)
    instructions.add(request, row, client, options, session)
    if row.reach == "request" and not (request.messages or request.user or request.system):
        if options.is_closed or not is_own_package:
            return None
        unseen = holes.summary(session.subscript(options, strings.literal("messages", span), span), "messages", span)
        request.messages = [Argument(holes.forget(unseen, "the request", span) if unseen.by_name else unseen, span)]
    if word in words["history-keepers"]:
        turns = Argument(holes.source(Kind.HISTORY, "the turns so far", span), span)
        request.messages.insert(len(request.messages) - word.startswith("send"), turns)
    else:
        request.messages[:0] = [_held_turns(part) for part in parts(options, words["held-histories"], session)]
        cache_objects.add(request, options, session)
    if row.api == "instructor" and isinstance(context := options.get("context"), Map):
        request.messages = [_rendered(part, context, session) for part in request.messages]
    texts = (*row.user, *row.system, *row.messages)  # a project's own sink may call one of these `text`
    schemas = (path for path in words["response-schemas"] if path.partition(".")[0] not in texts)
    request.schemas += parts(options, schemas, session)
    request.model = _model(list(parts(options, row.model, session)))
    request.unseen = tuple(
        f"`{name}`" for name in options.entries if session.knowledge.matches("unseen-arguments", str(name))
    )
    if row.reach == "agent":
        request.unseen += ("the framework",)
    if row.marks_itself:
        request.hidden_marker = "the framework"
    return request


def _routed(options: Map, session: Session) -> Map:
    """A LiteLLM router's `model` is an alias for a deployment, which has options of its own."""
    span, alias = options.span, strings.known_text(options.get("model"))
    listed = options_of(sequences.element(options.get("model_list") or NONE, span))
    deployments = [one for one in listed if isinstance(one, Map)]
    found = [one for one in deployments if alias in (None, strings.known_text(one.get("model_name")))]
    if found:
        return mappings.merge([options, found[0].get("litellm_params") or NONE], span)
    unseen = holes.unknown("the deployment", span, "the router's list of models is not known")
    return replace(options, entries={**options.entries, "model": unseen}, rest=options.rest or unseen)


def _held_turns(reference: Argument) -> Argument:
    """The turns that the server keeps, on the branches where the request names any."""

    def turns(value: Value) -> Value:
        if isinstance(value, Choice):
            return Choice([turns(option) for option in value.options], value.key)
        return Seq() if is_none(value) else holes.source(Kind.HISTORY, "the turns that are kept", reference.span)

    return reference._replace(value=turns(force(reference.value)))


def _model(given: list[Argument]) -> Argument | None:
    """The first that may name one: a record that is not known need not hold a model at all."""

    def says_something(value: Value) -> bool:
        return bool(value.default or value.foreign) if isinstance(value, Opaque) else not is_none(value)

    telling = (part for part in given if any(map(says_something, options_of(force(part.value)))))
    return next(telling, given[-1]) if len(given) > 1 else next(iter(given), None)


def _rendered(messages: Argument, context: Map, session: Session) -> Argument:
    template = prompt_templates.PromptTemplate(
        sequences.as_seq(force(messages.value)), "jinja2", Map({}, messages.span), session
    )
    return messages._replace(value=template.filled(context))


def _read_url(request: Request, options: Map, session: Session) -> bool:
    url, base = (options.get(key) or NONE for key in ("url", "base_url"))
    text = platforms.text_of(url)
    request.api = next((api for end, api in session.knowledge.endpoints.items() if end in text), "")
    if not text and options.entries.keys() >= {"model", "messages"} and "system" not in options.entries:
        request.api = "openai-chat"  # the URL is a setting, and this is the body that nearly every server takes
    request.platform = platforms.of_url(url, session) or platforms.of_url(base, session) or "custom"
    return bool(request.api)
