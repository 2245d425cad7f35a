"""The model that a request goes to, through the objects, settings and defaults that stand for it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from promptlint.analysis.evaluate.conditions import Condition
from promptlint.analysis.knowledge.rows import Sink
from promptlint.analysis.protocols import Session
from promptlint.analysis.request import Request
from promptlint.analysis.requests import model_settings, platforms, vendors
from promptlint.analysis.requests.blocks import Reader
from promptlint.analysis.requests.options import of_calls, parts, with_bodies
from promptlint.analysis.requests.vendors import Vendor
from promptlint.analysis.values import holes, mappings, strings
from promptlint.analysis.values.choices import is_none, keep_options, options_of
from promptlint.analysis.values.types import (
    NONE,
    Choice,
    Foreign,
    Instance,
    Map,
    Opaque,
    Pending,
    Slot,
    Str,
    Value,
    force,
)
from promptlint.config.model_names import parse
from promptlint.model.spans import Span
from promptlint.model.text import Text

_MAX_WRAPPING = 6  # objects and defaults around one name


@dataclass(slots=True)
class Target:
    platform: str
    classes: list[str]  # the words in the dotted name of the library's object for the model
    settings: Map  # what that object was given
    name: str | None = None
    span: Span | None = None
    is_claude: bool | None = None  # by the tests on the way
    is_default: bool = False
    is_guess: bool = False
    is_in_sight: bool = True  # else it may be an object with settings of its own
    pending: tuple[Pending, ...] = ()

    @property
    def route(self) -> str:
        """The platform, by the client or else by the model's ID."""
        return self.platform or (parse(self.name).platform or "direct" if self.name else "")


def target_of(request: Request, reader: Reader) -> Target:
    knowledge = reader.session.knowledge
    target = Target(request.platform, platforms.words_of(request.client), Map({}, request.sink))
    target.is_claude = vendors.found_claude(request.way, reader.variants, reader.session)
    given = force(request.model.value) if request.model else NONE
    if is_none(given) and request.client and request.options and request.options.is_closed:
        given = _built_in(request.client, request.options, reader)
    name = _name(given, target, request, reader, _MAX_WRAPPING)
    target.is_default |= "configurable_alternatives" in target.classes
    if request.api != "anthropic" and vendors.rules_out(target.platform, target.is_claude):
        target.platform, target.classes, name = "", [], None
    if name is None or _vendor(request, target).cannot_serve(strings.known_text(name) or "", knowledge):
        name = _instead(name, request, target, reader.session)
    target.is_default |= name is not None and vendors.is_one_of_several(request.way, knowledge)
    target.span = request.model.span if request.model else None
    if name and (text := strings.known_text(name)):
        target.name, target.span = text, max(strings.texts_in(name), key=lambda piece: len(piece.text)).span
    return target


def _instead(foreign: Str | None, request: Request, target: Target, session: Session) -> Str | None:
    """For a model that was not followed, or that is meant for another client: one that the project has for this one."""
    vendor, sink = _vendor(request, target), request.sink
    if foreign and model_settings.is_written_in(foreign, sink):
        target.platform = "custom"  # the client has been pointed at a gateway
        return foreign
    name = model_settings.of_project(sink, vendor, session)
    if name is None or (vendor.is_sole and not model_settings.caches(name)):
        is_elsewhere = any(platforms.is_other_host(one, session) for one in (target.settings, request.options) if one)
        # A class that has no row is another vendor's. A factory may make anyone's.
        is_elsewhere |= request.api == "langchain" and not target.platform and any(map(_is_class, target.classes))
        is_open = request.reach in ("request", "agent") and not is_elsewhere and not request.is_other_vendor
        guess = model_settings.guess(sink, vendor, is_open, session)
        if guess and (name is None or model_settings.caches(guess)):
            name, target.is_guess = guess, True
    target.is_default = name is not None
    return name


def _is_class(word: str) -> bool:
    return word[:1].isupper()


def _name(value: Value, target: Target, request: Request, reader: Reader, depth: int) -> Str | None:
    def inner(held: Value | None) -> Str | None:
        return _name(held, target, request, reader, depth - 1) if held and depth else None

    session = reader.session
    value = _likely(value, _vendor(request, target), reader)
    # What several places store, or a table holds, is tied to no request by a test.
    target.is_default |= isinstance(value, Choice) and not isinstance(value.key, Condition)
    match value := reader.picked(value):
        case Str():
            route = next(strings.texts_in(value), None) if len(value.parts) > 1 else None
            if route is value.parts[0] and route and session.knowledge.matches("claude-routes", route.text):
                target.platform = target.platform or "anthropic"  # whichever model follows
            return _spelled(value, inner, reader)
        case Instance():
            target.is_in_sight = False
            held = (session.attribute(value, key, request.sink) for key in session.knowledge.words["model-names"])
            return inner(next((one for one in held if not holes.is_unknown(one) or _default(one, session)), None))
        case Opaque(foreign=Foreign(call=call) as made) if call and session.knowledge.matches(
            "model-makers", made.name
        ):
            settings = mappings.merge(of_calls(made, session), call.span)
            target.settings = with_bodies(settings, session.knowledge.words["model-bodies"], session)
            target.classes = platforms.words_of(made)
            target.platform = platforms.of_client(Sink(platform=target.platform), made, settings, session)
            first = [given for _, given in made.calls()][-1].get(0)
            keys = (force(part.value) for part in parts(settings, session.knowledge.words["model-keys"], session))
            return inner(next(keys, None) or first or _built_in(made, settings, reader))
        case Opaque():
            target.pending += value.pending
            target.is_in_sight &= request.reach == "request"
            name = inner(_default(value, session)) or model_settings.named(value, _vendor(request, target), session)
            target.is_default |= name is not None
            return name
    return None


def _default(value: Value, session: Session) -> Value | None:
    """What a setting or a command-line option is unless it is given."""
    if not isinstance(value, Opaque):
        return None
    if value.default or not (value.foreign and (call := value.foreign.call)):
        return value.default
    return call.get(0 if session.knowledge.matches("option-makers", value.foreign.name) else None, "default")


def _spelled(text: Str, name_of: Callable[[Value], Str | None], reader: Reader) -> Str | None:
    """A name that is put together. A route that is not known is left off."""
    pieces: list[Str | None] = []
    for part in text.parts:
        if isinstance(part, Text):
            is_after_route = pieces == [None] and part.text[0] in "/:."
            pieces = [Str([part.slice(1)])] if is_after_route else [*pieces, Str([part])]
        else:
            pieces.append(
                name_of(part.value if isinstance(part, Slot) else part) if isinstance(part, Slot | Choice) else None
            )
    known = [piece for piece in pieces if piece]
    name = strings.concat(known) if len(known) == len(pieces) else None
    return name if name and model_settings.is_name(name) else None


def _built_in(made: Foreign, settings: Map, reader: Reader) -> Value:
    """The model that a library takes when it is given none."""
    name, rows = made.name.partition("(")[0], reader.session.knowledge.default_models
    default = next((model for pattern, model in rows.items() if fnmatchcase(name, pattern)), None)
    if default is None or not settings.is_closed:
        return NONE
    return replace(holes.unknown("the model", settings.span), default=strings.literal(default, settings.span))


def _vendor(request: Request, target: Target) -> Vendor:
    return vendors.of(request.api, target.platform, target.is_claude)


def _likely(model: Value, vendor: Vendor, reader: Reader) -> Value:
    """Without the options that are no names. A table of each vendor's model feeds each client only its own."""
    if not isinstance(model, Choice):
        return model
    knowledge = reader.session.knowledge
    texts = {one: strings.known_text(one.default if isinstance(one, Opaque) else one) for one in options_of(model)}
    kept = {one: text for one, text in texts.items() if not is_none(one) and (text is None or len(text.split()) == 1)}
    if any(knowledge.matches(vendor.own, text or "") for text in kept.values()):
        # A name with a slash goes through a router.
        kept = {
            one: text for one, text in kept.items() if not text or "/" in text or knowledge.matches(vendor.own, text)
        }
    kept = {one: text for one, text in kept.items() if not vendor.cannot_serve(text or "", knowledge)} or kept
    return keep_options(model, kept.__contains__) or NONE
