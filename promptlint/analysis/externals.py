"""Calls to code outside the project: the standard library, and packages that are modelled or only named."""

import json
import re
from dataclasses import replace
from typing import Literal

from promptlint.analysis import (
    access,
    calls,
    chains,
    classes,
    clocks,
    files,
    holes,
    library,
    loaders,
    lookups,
    mappings,
    regexes,
    roles,
    sequences,
    strings,
    template_objects,
)
from promptlint.analysis.choices import each_option, is_none
from promptlint.analysis.frames import Session
from promptlint.analysis.limits import MAX_WEIGHT
from promptlint.analysis.values import (
    NONE,
    Arguments,
    Foreign,
    Instance,
    Map,
    Opaque,
    Partial,
    Repeat,
    Seq,
    Serialised,
    Str,
    Value,
)
from promptlint.model.layout import Kind, Rewrite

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
_WORKING_TREE = re.compile(r"git (?:status|diff)\b")
_DATE_ONLY = re.compile(r"^date\b")


def call(callee: Opaque, arguments: Arguments, session: Session) -> Value:
    span, label = arguments.span, arguments.label
    if callee.foreign is None:
        name = callee.label.rpartition(".")[2]
        return unresolved(holes.forget(callee, label, span), name, arguments, session)
    qualified = callee.foreign.name
    package, name = qualified.partition(".")[0], qualified.rpartition(".")[2]
    if package == "builtins" and qualified.count(".") == 1:
        return library.builtin(name, arguments, session)
    found = (
        _source(qualified, arguments, session)
        or _standard(qualified, package, name, arguments, session)
        or files.call(qualified, arguments, session)
        or template_objects.construct(qualified, arguments, session)
        or chains.construct(qualified, arguments, session)
        or roles.message_from(qualified, arguments, session, is_own=False)
    )
    if found:
        return found
    found = lookups.search(name, qualified.rpartition(".")[0].replace("()", ""), arguments, session)
    found = found or loaders.by_name(name, arguments, session)
    if found and not (isinstance(found, Opaque) and found.kind is Kind.UNKNOWN and found.pending):
        return found
    foreign = Foreign(f"{qualified}()", arguments, callee.foreign)
    pending = callee.pending + getattr(found, "pending", ())
    return Opaque(label, span, reason=f"it comes from `{package}`", foreign=foreign, pending=pending)


def unresolved(result: Opaque, name: str, arguments: Arguments, session: Session) -> Value:
    """A call to something that was not found, such as a method of an injected object."""
    return loaders.by_name(name, arguments, session) or result


def _source(qualified: str, arguments: Arguments, session: Session) -> Value | None:
    span, label = arguments.span, arguments.label
    if qualified.startswith("subprocess.") or qualified == "os.popen":
        return _command_output(arguments)
    row = session.knowledge.call_source(qualified)
    if row is None:
        return None
    kind, name = Kind(row.kind), qualified.rpartition(".")[2]
    if kind is Kind.ORDER:
        return files.listing(qualified, arguments, session)
    value = holes.source(kind, label, span)
    if kind is Kind.CONFIG:
        default = arguments.get(1, "default")
        return replace(value, default=None if default is None or is_none(default) else default)
    if kind is Kind.CLOCK and qualified.startswith("time.") and (given := arguments.get(name == "strftime")):
        if not isinstance(given, Opaque) or not clocks.is_clock(given):
            return holes.summary(given, label, span)  # it formats a stored time
    return clocks.formatted(value, arguments.get(0)) if name == "strftime" else value


def _command_output(arguments: Arguments) -> Value | None:
    command = arguments.get(0, "args") or NONE
    words = command.items if isinstance(command, Seq) else [command]
    text = " ".join(strings.known_text(word) or "?" for word in words or ())
    if state := _WORKING_TREE.match(text):
        why = f"`{state[0]}` gives the state of the repository"
        output = holes.source(Kind.RETRIEVAL, arguments.label, arguments.span, why)
        return replace(output, doubt="the repository changes between requests")
    if not _DATE_ONLY.match(text):
        return None
    clock = holes.source(Kind.CLOCK, arguments.label, arguments.span)
    return clocks.formatted(clock, text.partition("+")[2]) if "+" in text else clock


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
        return classes.FieldDefault(
            None if isinstance(default, Opaque) and not default.varies else default, factory, span
        )
    if qualified in ("collections.OrderedDict", "types.SimpleNamespace"):
        return library.builtin("dict", arguments, session)
    if name == "trim_messages" and package.startswith("langchain") and (turns := arguments.get(0, "messages")):
        keeps_first = strings.known_text(arguments.get(None, "strategy")) == "first"
        return turns if keeps_first else sequences.rewritten(turns, Rewrite("window", span))
    if qualified == "collections.defaultdict":
        return mappings.merge([Map({}, span), arguments.get(1) or NONE, mappings.of_keywords(arguments)], span)
    if qualified == "collections.deque":
        items = Seq(sequences.inlined(arguments.get(0) or Seq()))
        items.maxlen = span if "maxlen" in arguments.keywords else None
        return items
    if not (arguments.positional and _is_modelled(qualified, package, name, session)):
        return Str() if qualified == "io.StringIO" else None
    first = arguments.get(0) or NONE
    rest = replace(arguments, positional=arguments.positional[1:])
    if qualified in _SAME:
        return first
    if name in _IN_THREADS:
        return calls.call(first, rest, session)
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
            return _dedented(access.attribute(first, "__doc__", span, session), is_docstring=True)
        case "asdict":
            return each_option(
                first, lambda one: classes.fields_of(one, span, session) if isinstance(one, Instance) else one
            )
        case "replace":
            return library.with_changes(first, mappings.of_keywords(arguments), span)
        case "chain" | "gather":
            pieces = [arguments.get(index) or NONE for index in range(len(arguments.positional))]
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
    return library.as_json(data, arguments.span)


def completions(items: Value, arguments: Arguments) -> Seq:
    """Tasks in the order that they finish."""
    why = f"`{arguments.label}` gives results in the order that they finish"
    result = holes.forget(holes.summary(items, "a result", arguments.span), "a result", arguments.span)
    return sequences.shuffled(Seq([Repeat(Seq([result]))]), arguments.label, arguments.span, why)
