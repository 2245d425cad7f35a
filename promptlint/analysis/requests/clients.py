"""What a framework does to a request on its way out: the markers that it adds or drops, and the messages it moves."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from promptlint.analysis.knowledge.rows import Client, MarkerSwitch
from promptlint.analysis.request import Request
from promptlint.analysis.requests import placing
from promptlint.analysis.requests.blocks import Reader
from promptlint.analysis.requests.models import Target
from promptlint.analysis.requests.options import as_record, is_on
from promptlint.analysis.values import holes, logic, mappings, sequences, strings
from promptlint.analysis.values.choices import options_of
from promptlint.analysis.values.types import FALSE, NONE, Const, Key, Lazy, Map, Opaque, Seq, Value
from promptlint.model.layout import Block, Layout, Marker, MarkerDialect


def sent(layout: Layout, request: Request, target: Target, late: Sequence[Block], reader: Reader) -> Layout:
    knowledge = reader.session.knowledge
    given = mappings.merge([target.settings, request.options or NONE], layout.sink)
    own = (row for row in knowledge.clients if row.api == request.api and _is_client(row, target, given))
    client = next(own, Client())
    blocks, markers = list(layout.blocks), list(request.switched)
    dialect = "cachePoint" if client.wire == "bedrock-converse" else _dialect(target, reader)
    if client.hoists_all:
        blocks = _hoisted(blocks, model_takes_them=False)
    elif client.hoists_system:
        blocks = _hoisted(blocks, knowledge.matches("takes-later-system", target.name or ""))
    if client.translates_markers:
        blocks = [replace(one, marker=_translated(one.marker, dialect)) for one in blocks]
    rows = [row for row in knowledge.marker_switches if row.api == request.api]
    if rows and request.options:
        options, hidden = _with_plugins(given, reader)
        for row in (row for row in rows if _applies(row, client, target)):
            for name in filter(options.entries.__contains__, row.switch if dialect else ()):
                assert dialect
                value = reader.picked(options.get(name) or NONE)
                marker = Marker(options.span_of(name), dialect, switch=name)
                found = list(_markers(row, value, marker, reader))
                markers += [(place, marker) for place, marker in found if place]
                hidden = hidden or ("" if all(place for place, _ in found) else f"`{name}`")
                layout = replace(layout, request_marker=None) if name == "cache_control" else layout
        if not markers and (not target.is_in_sight or (client.takes_later_settings and not request.user)):
            names = (name for row in rows for name in row.switch if name not in knowledge.words["common-switches"])
            hidden = hidden or next((f"`{name}`" for name in names if reader.session.names.index.mentions(name)), "")
        layout = replace(layout, hidden_marker=layout.hidden_marker or hidden)
    return replace(layout, blocks=tuple(placing.placed(blocks, markers, late)), wire=client.wire)


def _is_client(row: Client, target: Target, options: Map) -> bool:
    if row.switch and not is_on(options.get(row.switch)):
        return False
    if row.call:
        return not set(row.call).isdisjoint(target.classes) and (not row.models or _is_among(target, row.models))
    provider = strings.known_text(options.get("model_provider"))
    named = replace(target, name=f"{provider}:{target.name}") if provider else target
    return not row.models or (not target.platform and _is_among(named, row.models))


def _is_among(target: Target, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase((target.name or "").lower(), pattern) for pattern in patterns)


def _dialect(target: Target, reader: Reader) -> MarkerDialect | None:
    """The marker that a framework writes for a model. A model that is not known is taken to be one that needs any."""
    dialects = reader.session.knowledge.dialects
    found = (dialect for pattern, dialect in dialects.items() if _is_among(target, [pattern]))
    return next(found, None) if target.name else "cache_control"


def _translated(marker: Marker | None, dialect: MarkerDialect | None) -> Marker | None:
    return marker._replace(dialect=dialect, type=None) if marker and dialect else None


def _hoisted(blocks: list[Block], model_takes_them: bool) -> list[Block]:
    """Later system messages join the system prompt, unless they can stand between the user's turn and the reply."""

    def stays(position: int) -> bool:
        before = next(one.role for one in blocks[position::-1] if one.role != "system")
        after = next((one.role for one in blocks[position:] if one.role != "system"), "")
        return model_takes_them and before in ("user", "tool", "") and after in ("assistant", "")

    later = (at for at, one in enumerate(blocks) if one.section == "messages" and one.role == "system")
    moved = {at for at in later if not stays(at)}
    placed = [replace(one, section="system") if at in moved else one for at, one in enumerate(blocks)]
    return sorted(placed, key=lambda block: block.section == "messages")


def _with_plugins(options: Map, reader: Reader) -> tuple[Map, str]:
    """With each middleware as an option under the name of its class; and what may hide another."""
    entries: dict[Key, Value | Lazy] = dict(options.entries)
    spans, words, hidden = dict(options.spans), reader.session.knowledge.words, ""
    for key in filter(options.entries.__contains__, words["plugin-lists"]):
        listed = sequences.as_seq(reader.picked(options.get(key) or NONE))
        for plugin in options_of(sequences.element(listed, options.span)) if listed.parts else ():
            if isinstance(plugin, Opaque) and plugin.foreign and plugin.foreign.call:
                name = plugin.foreign.name.removesuffix("()").rpartition(".")[2]
                entries[name], spans[name] = plugin, plugin.foreign.call.span
            elif holes.is_unknown(plugin) or any(map(reader.session.names.index.mentions, words["markers"])):
                hidden = f"`{key}`"
    return replace(options, entries=entries, spans=spans), hidden


def _applies(row: MarkerSwitch, client: Client, target: Target) -> bool:
    is_served = not row.platform or not target.route or target.route in row.platform
    is_model = not row.models or not target.name or _is_among(target, row.models)
    return is_served and is_model and (not row.wire or client.wire in row.wire)


def _markers(row: MarkerSwitch, value: Value, marker: Marker, reader: Reader) -> Iterator[tuple[str, Marker]]:
    """Each marker that a switch adds, with its place. That is empty if it is not known."""
    if not row.marks:
        listed = sequences.as_seq(value)
        for point in listed.items if listed.items is not None else [NONE]:
            yield _injection_place(reader.picked(point)), marker
        return
    settings = value if isinstance(value, Seq) else as_record(value, marker.span, reader.session)
    is_set = isinstance(settings, Map) or logic.truth(value)
    given = settings if isinstance(settings, Map) else Map({}, marker.span)
    ttl = strings.known_text(given.get("ttl") or given.get("retention") or value)
    marker = marker._replace(ttl=ttl if ttl == "1h" else None)
    for place in row.marks if is_set is not False else ():
        if place != "last-message" or given.get("messages") is not FALSE:
            yield place if is_set else "", marker


def _injection_place(point: Value) -> str:
    """LiteLLM's `{"location": "message", "role": ..., "index": ...}`."""
    if not isinstance(point, Map):
        return ""
    if strings.known_text(point.get("location")) == "tool_config":
        return "tools"
    if isinstance(index := point.get("index"), Const) and isinstance(index.value, int):
        return str(index.value)
    return {"system": "system", "user": "last-user"}.get(strings.known_text(point.get("role")) or "", "")
