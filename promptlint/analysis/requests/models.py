"""The model that a request goes to, through the objects, settings and defaults that stand for it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from promptlint.analysis.knowledge.rows import Sink
from promptlint.analysis.libraries import model_settings
from promptlint.analysis.protocols import Session
from promptlint.analysis.request import Request
from promptlint.analysis.requests import platforms
from promptlint.analysis.requests.blocks import Reader
from promptlint.analysis.requests.options import of_calls, parts, with_bodies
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
    is_default: bool = False
    is_in_sight: bool = True  # else it may be an object with settings of its own
    pending: tuple[Pending, ...] = ()

    @property
    def route(self) -> str:
        """The platform, by the client or else by the model's ID."""
        return self.platform or (parse(self.name).platform or "direct" if self.name else "")


def target_of(request: Request, reader: Reader) -> Target:
    target = Target(request.platform, platforms.words_of(request.client), Map({}, request.sink))
    given = force(request.model.value) if request.model else NONE
    if is_none(given) and request.client and request.options and request.options.is_closed:
        given = _built_in(request.client, request.options, reader)
    name = _name(given, target, request, reader, _MAX_WRAPPING)
    if name is None and (name := model_settings.of_project(request.sink, _vendor(request, target), reader.session)):
        target.is_default = True
    target.span = request.model.span if request.model else None
    if name and (text := strings.known_text(name)):
        target.name, target.span = text, max(strings.texts_in(name), key=lambda piece: len(piece.text)).span
    return target


def _name(value: Value, target: Target, request: Request, reader: Reader, depth: int) -> Str | None:
    def inner(held: Value | None) -> Str | None:
        return _name(held, target, request, reader, depth - 1) if held and depth else None

    session = reader.session
    match value := reader.picked(_likely(value, (_vendor(request, target), _by_api(request)), reader)):
        case Str():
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


def _vendor(request: Request, target: Target) -> str:
    """The word list of the only models that the client can be sent to, if there is one."""
    if target.platform in ("", "azure", "vertex") or request.api == "gemini":
        return _by_api(request)
    return f"{target.platform}-models"


def _by_api(request: Request) -> str:
    return f"{request.api.partition('-')[0]}-models"


def _likely(model: Value, vendors: tuple[str, ...], reader: Reader) -> Value:
    """Without the options that are no names. A table of each vendor's model feeds each client only its own."""
    if not isinstance(model, Choice):
        return model
    knowledge = reader.session.knowledge
    texts = {one: strings.known_text(one.default if isinstance(one, Opaque) else one) for one in options_of(model)}
    kept = {one: text for one, text in texts.items() if not is_none(one) and (text is None or len(text.split()) == 1)}
    vendor = next((one for one in vendors if one in knowledge.words), "")
    if vendor and any(knowledge.matches(vendor, text or "") for text in kept.values()):
        # A name with a slash goes through a router.
        kept = {one: text for one, text in kept.items() if not text or "/" in text or knowledge.matches(vendor, text)}
    return keep_options(model, kept.__contains__) or NONE
