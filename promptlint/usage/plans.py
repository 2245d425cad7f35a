"""Works out, from a line's names alone, where its counts, model and time stand. Lines of one log share the work."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from promptlint.config.tables import load_table
from promptlint.usage.fields import plain
from promptlint.usage.shapes import Shape

_TABLE = load_table("usage")
_USAGE_OBJECTS = frozenset(map(plain, _TABLE["usage-objects"]))
_MAX_DOTS = 12

# For each object in a line, by its prefix: the names of all that it holds, by their plain forms from there on.
Objects = Mapping[str, Mapping[str, str]]


class LineKind(NamedTuple):
    """A row of `lines` whose fields are there."""

    when: tuple[tuple[str, Sequence[str]], ...]  # a name, and patterns for its value
    row: Mapping[str, Any]
    id: str | None


class Plan(NamedTuple):
    """All names are the line's own."""

    shapes: tuple[Shape, ...]  # a line may report its counts more than once, the outermost last
    usage_object: tuple[str, ...]  # what stands in the line's own; if a shape reads that, it is the first
    model: tuple[str, ...]
    time: tuple[str, ...]
    response_id: tuple[str, ...]
    kinds: tuple[LineKind, ...]
    unread: tuple[str, ...]  # they speak of the cache, and no shape reads them
    unopened: tuple[str, ...]  # they should be objects that hold counts
    labels: tuple[str | None, ...]


def plan_for(names: tuple[str, ...], shapes: Sequence[Shape], labels: Sequence[str]) -> Plan:
    objects = _objects(names)
    chosen = _chosen(_counts(objects, shapes))
    usage_object = next((prefix for prefix in (*chosen, *objects) if plain(prefix) in _USAGE_OBJECTS), None)
    around = [prefix for prefix in objects if any(inner.startswith(prefix) for inner in chosen) or not prefix]
    around += [prefix for prefix in ("attributes.",) if prefix in objects]

    def find(wanted: Iterable[str]) -> tuple[str, ...]:
        forms = list(map(plain, wanted))
        return tuple(objects[prefix][form] for prefix in around for form in forms if form in objects[prefix])

    read = {name for shape in chosen.values() for name in shape.names}
    read.update(name for shape in chosen.values() for name in find(shape.ignore))
    return Plan(
        shapes=tuple(chosen[prefix] for prefix in sorted(chosen, key=lambda p: p == usage_object)[::-1]),
        usage_object=tuple(objects[usage_object].values()) if usage_object else (),
        model=find(name for shape in chosen.values() for name in shape.model) + find(_TABLE["model"]),
        time=find(name for shape in chosen.values() for name in shape.time) + find(_TABLE["time"]),
        response_id=find(_TABLE["response-id"]),
        kinds=tuple(_kinds(find)),
        unread=tuple(name for name in names if name not in read and _speaks_of_cache(name, chosen)),
        unopened=tuple(name for name in find(_TABLE["breakdowns"]) if f"{name}." not in objects),
        labels=tuple(_label(label, names, objects, around) for label in labels),
    )


def _objects(names: Iterable[str]) -> Objects:
    """The outermost first."""
    objects: dict[str, dict[str, str]] = defaultdict(dict, {"": {}})
    for name in names:
        parts = name.split(".", _MAX_DOTS)
        forms = list(map(plain, parts))
        for depth in range(len(parts)):
            objects["".join(part + "." for part in parts[:depth])].setdefault("".join(forms[depth:]), name)
    return dict(sorted(objects.items(), key=lambda item: item[0].count(".")))


def _counts(objects: Objects, shapes: Sequence[Shape]) -> dict[str, Shape]:
    """Each object that holds counts, with the shape that reads the most of it."""
    found: dict[str, Shape] = {}
    taken: set[str] = set()
    for prefix, names in objects.items():
        if any(outer and prefix.startswith(outer) and shape.has_input for outer, shape in found.items()):
            continue  # a breakdown of counts that are read already
        fitting = [bound for shape in shapes if (bound := shape.bound(names)) and taken.isdisjoint(bound.names)]
        if fitting:
            found[prefix] = best = max(
                fitting, key=lambda shape: (shape.own, shape.has_input, shape.cache_fields, len(shape.names))
            )
            taken |= best.names if best.has_input else set()
    return found


def _chosen(found: Mapping[str, Shape]) -> dict[str, Shape]:
    """The user's shape; else the line's own usage object, and all that count the cache."""
    whole = {prefix: shape for prefix, shape in found.items() if shape.has_input}
    own = {prefix: shape for prefix, shape in whole.items() if shape.own}
    reports = {p: shape for p, shape in whole.items() if shape.cache_fields or plain(p) in _USAGE_OBJECTS}
    return dict(list(own.items())[:1]) or reports or dict(list((whole or found).items())[:1])


def _kinds(find: Callable[[Iterable[str]], tuple[str, ...]]) -> Iterator[LineKind]:
    for row in _TABLE["lines"]:
        when = tuple((name, patterns) for key, patterns in row["when"].items() for name in find([key])[:1])
        if len(when) == len(row["when"]):
            yield LineKind(when, row, next(iter(find([row["id"]])), None) if "id" in row else None)


def _speaks_of_cache(name: str, chosen: Mapping[str, Shape]) -> bool:
    form = plain(name)
    near = "token" in form or "usage" in form or any(name.startswith(p) and (p or "." not in name) for p in chosen)
    return "cach" in form and near and not any(fnmatchcase(form, pattern) for pattern in _TABLE["not-counts"])


def _label(label: str, names: Sequence[str], objects: Objects, around: Sequence[str]) -> str | None:
    """On the line or on the way down to its counts, or in a table of labels there."""
    tables = ["", *(f"{table}." for table in _TABLE["label-tables"])]
    places = (prefix + table + label for prefix in around for table in tables)
    return next((p for p in places if p in names or f"{p}." in objects), None) or objects[""].get(plain(label))
