"""The standard library, and the packages that nearly everyone uses beside it."""

import json
import posixpath
from dataclasses import replace
from typing import Literal

from promptlint.analysis.libraries import commands, regexes
from promptlint.analysis.limits import MAX_WEIGHT
from promptlint.analysis.protocols import Session
from promptlint.analysis.templates import files
from promptlint.analysis.values import clocks, holes, mappings, mutations, sequences, slices, strings
from promptlint.analysis.values.choices import each_option, is_none
from promptlint.analysis.values.types import (
    NONE,
    ROOT,
    Arguments,
    Class,
    Const,
    FieldDefault,
    FilePath,
    Function,
    Instance,
    Map,
    Opaque,
    Partial,
    Seq,
    Serialised,
    Splice,
    Str,
    Value,
)
from promptlint.languages.python import builtins, paths, text_methods
from promptlint.model.layout import Kind, Rewrite
from promptlint.model.spans import Span

_PARSERS: dict[str, Literal["yaml", "toml", "json"]] = {
    **dict.fromkeys(("yaml", "ruamel"), "yaml"),
    **dict.fromkeys(("tomllib", "tomli", "toml", "tomlkit", "rtoml"), "toml"),
    **dict.fromkeys(("json", "orjson", "ujson", "simplejson", "json5"), "json"),
}
_SAME = frozenset(
    {"copy.copy", "copy.deepcopy", "io.StringIO", "types.MappingProxyType"}
    | {"asyncio.wait_for", "asyncio.run", "asyncio.create_task", "asyncio.ensure_future", "asyncio.shield"}
    | {"asgiref.sync.sync_to_async", "asgiref.sync.async_to_sync"}
)
_IN_THREADS = frozenset({"to_thread", "run_sync", "run_in_threadpool"})


def constant(qualified: str, span: Span, session: Session) -> Value | None:
    match qualified:
        case "os.linesep":
            return strings.literal("\n", span)
        case "builtins.__file__":
            return FilePath(f"{ROOT}/{span.path}", span)
        case "builtins.__package__":
            return strings.literal(posixpath.dirname(span.path).replace("/", "."), span)
        case "builtins.__name__" | "builtins.__doc__" if file := session.names.index.file(span.path):
            name = Opaque("__name__", span, default=strings.literal(file.scope.qualified, span))
            return name if qualified.endswith("name__") else strings.doc_of(file.scope)
    return None


def call(qualified: str, arguments: Arguments, session: Session) -> Value | None:
    package, name = qualified.partition(".")[0], qualified.rpartition(".")[2]
    if package == "subprocess" or qualified == "os.popen":
        return commands.output(arguments.get(0, "args") or NONE, arguments)
    if package == "time" and session.knowledge.call_source(qualified):
        clock, given = holes.source(Kind.CLOCK, arguments.label, arguments.span), arguments.get(name == "strftime")
        if given and not clocks.is_clock(given):
            return holes.summary(given, arguments.label, arguments.span)  # it formats a stored time
        return clocks.formatted(clock, arguments.get(0)) if name == "strftime" else clock
    return _standard(qualified, package, name, arguments, session)


def method(value: Opaque, name: str, arguments: Arguments, session: Session) -> Value | None:
    """On an object that is not known, where the method's name says what it is."""
    span = arguments.span
    if name == "sub" and (pattern := regexes.compiled_pattern(value)) and (text := arguments.get(1, "string")):
        return regexes.substituted(pattern, arguments.get(0, "repl") or NONE, text, arguments, session)
    made = value.foreign if name in ("invoke", "ainvoke") else None
    if made and made.call and made.name.endswith(".trim_messages()") and (turns := arguments.get(0, "input")):
        return _trimmed(turns, made.call)
    if isinstance(value.default, Instance | Class) or (value.foreign and "()" not in value.foreign.name):
        return None
    match name:
        case "run_in_executor" if function := arguments.get(1):
            return session.call(function, replace(arguments, positional=arguments.positional[2:]))
        case "format" if value.kind is Kind.CONFIG and isinstance(value.default, Str):
            return text_methods.call(value.default, name, arguments, session)
        case "iterdir" | "glob" | "rglob" if value.kind in (Kind.UNKNOWN, Kind.CONFIG):
            return paths.method(FilePath("*", value.span, value.pending), name, arguments, session)
        case "union" | "intersection" | "difference" if other := arguments.get(0):
            return slices.set_operation(sequences.as_seq(value), other, True, span)
        case "join" if items := arguments.get(0):
            return holes.summary(items, arguments.label, span)
        case "keys" if value.kind is Kind.UNKNOWN:
            return replace(holes.part_of(value, arguments.label, span), is_keys=True)
    return None


def _trimmed(turns: Value, options: Arguments) -> Value:
    keeps_first = strings.known_text(options.get(None, "strategy")) == "first"
    return turns if keeps_first else sequences.rewritten(turns, Rewrite("window", options.span))


def _bounded_entry(arguments: Arguments, session: Session) -> Seq | None:
    """Any entry of a `defaultdict` of deques that have a length."""
    factory, span = arguments.get(0), arguments.span
    made = session.call(factory, Arguments(span)) if isinstance(factory, Function) else None
    if not isinstance(made, Seq) or not made.maxlen:
        return None
    return Seq([Splice(replace(holes.unknown(arguments.label, span), rewrite=made.maxlen))], maxlen=made.maxlen)


def _standard(qualified: str, package: str, name: str, arguments: Arguments, session: Session) -> Value | None:
    span, label = arguments.span, arguments.label
    if name in ("field", "Field", "PrivateAttr", "ib") and package in (
        "dataclasses",
        "pydantic",
        "attr",
        "attrs",
        "sqlmodel",
    ):
        factory = arguments.get(None, "default_factory") or arguments.get(None, "factory")
        default = arguments.get(0, "default")
        default = None if isinstance(default, Opaque) and not default.varies else default
        return FieldDefault(default, factory, span, arguments.keywords.get("description"))
    is_typed_dict = qualified.startswith("anthropic.types.") and (name == "Request" or "Params" in name)
    if is_typed_dict or qualified in ("collections.OrderedDict", "types.SimpleNamespace"):
        return builtins.call("dict", arguments, session)
    if name == "trim_messages" and package.startswith("langchain") and (turns := arguments.get(0, "messages")):
        return _trimmed(turns, arguments)
    if qualified == "collections.defaultdict":
        empty = Map({}, span, others=_bounded_entry(arguments, session))
        return mappings.merge([empty, arguments.get(1) or NONE, mappings.of_keywords(arguments)], span)
    if qualified == "collections.deque":
        items = Seq(sequences.inlined(arguments.get(0) or Seq()))
        if not is_none(length := arguments.get(1, "maxlen") or NONE):
            items.maxlen = Rewrite("window", span, int(length.value or 0) if isinstance(length, Const) else None)
        return items
    if not (arguments.positional and _is_modelled(qualified, package, name, session)):
        return Str() if qualified == "io.StringIO" else None
    first = arguments.get(0) or NONE
    rest = replace(arguments, positional=arguments.positional[1:])
    if qualified in _SAME:
        return first
    if name in _IN_THREADS:
        return session.call(first, rest)
    if package in _PARSERS and "load" in name:
        return first.data if isinstance(first, Serialised) else files.parsed(first, _PARSERS[package], span, session)
    if package in _PARSERS and "dump" in name:
        return _dumped(first, arguments)
    is_seen = not isinstance(first, Opaque)
    match name:
        case "cast":
            return arguments.get(1)
        case "partial":
            return Partial(first, rest)
        case "dedent" | "cleandoc":
            return each_option(first, lambda text: _dedented(text, name == "cleandoc"))
        case "getdoc":
            return _dedented(session.attribute(first, "__doc__", span), is_docstring=True)
        case "asdict":
            return each_option(first, lambda one: session.fields_of(one, span) if isinstance(one, Instance) else one)
        case "replace":
            return mutations.with_changes(first, mappings.of_keywords(arguments), span)
        case "chain" | "gather":
            pieces = arguments.values
            return Seq(
                [part for piece in pieces for part in (sequences.inlined(piece) if name == "chain" else [piece])]
            )
        case "fromkeys":
            return sequences.as_list(first)
        case "sub" if text := arguments.get(2, "string"):
            return regexes.substituted(first, arguments.get(1, "repl") or NONE, text, arguments, session)
        case "indent" | "fill" | "shorten" | "escape" | "pformat" | "Markup" | "gettext" | "gettext_lazy" if is_seen:
            return strings.to_text(first, span)
    return replace(holes.summary(first, label, span), label=label)


def _is_modelled(qualified: str, package: str, name: str, session: Session) -> bool:
    if qualified in _SAME or session.knowledge.matches("plain-calls", qualified):
        return True
    return name in _IN_THREADS or (package in _PARSERS and ("load" in name or "dump" in name))


def _dedented(text: Value, is_docstring: bool) -> Value:
    if not isinstance(text, Str):
        return text
    flush = strings.dedent(strings.expand_tabs(text) if is_docstring else text, skip_first_line=is_docstring)
    return strings.strip(strings.strip(flush, " ", right=False), "\n") if is_docstring else flush


def _dumped(data: Value, arguments: Arguments) -> Value:
    plain = strings.as_plain(data)
    options = {name: strings.as_plain(arguments.get(None, name) or NONE) for name in arguments.keywords}
    is_exact = plain is not strings.NOT_PLAIN and strings.NOT_PLAIN not in options.values()
    is_modest = data.weight < MAX_WEIGHT // 4 and not (isinstance(indent := options.get("indent"), int) and indent > 64)
    if is_exact and is_modest and options.keys() <= {"indent", "sort_keys", "ensure_ascii", "separators"}:
        try:
            return Serialised(strings.literal(json.dumps(plain, **options), arguments.span), data)
        except (TypeError, ValueError, MemoryError):
            pass
    if options.get("sort_keys") and isinstance(data, Map):
        data = replace(data, order=None)
    return strings.as_json(data, arguments.span)
