"""Switches on a framework's own way to add markers, by the rows of `rules/fixes.toml`."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from promptlint.config.tables import load_table
from promptlint.fixes import words
from promptlint.fixes.codebase import Codebase
from promptlint.fixes.editor import Code, NotThisWay, Unfixable
from promptlint.fixes.flow import Flow
from promptlint.fixes.options import check_release, is_pinned_from, set_option
from promptlint.fixes.patch import Patch
from promptlint.fixes.text_types import is_text
from promptlint.ir import nodes, shapes
from promptlint.ir.names import Outside, Variable
from promptlint.ir.nodes import Call, Node
from promptlint.model.layout import Layout
from promptlint.providers.measure import Measure

Row = dict[str, Any]


def is_any_vendor(measure: Measure) -> bool:
    """Whether a setting may send the request to a model that refuses the marker, through the same client."""
    layout = measure.layout
    if layout.has_other_clients:
        return True
    if not layout.model_is_default or measure.model.platform == "openrouter":
        return False
    # LangChain sends a marked block as it is, and the model's name may pick the client too.
    is_open = layout.api == "langchain" and not layout.platform
    return is_open or (layout.wire or layout.api) in words.listed("apis", "any-vendor")


def rows_for(measure: Measure, *covers: str) -> Iterator[Row]:
    layout = measure.layout
    platform = measure.model.platform or "anthropic" * (measure.model.provider == "claude")
    request = {"api": layout.api, "wire": layout.wire, "platform": platform, "provider": measure.model.provider}
    for row in load_table("fixes")["switch"]:
        if row["covers"] in covers and all(row.get(key, own) == own for key, own in request.items()):
            is_called = "call" not in row or layout.callee.rpartition(".")[2] in row["call"]
            if is_called and not (row.get("blind") and is_any_vendor(measure)):
                yield row


def title(row: Row) -> str:
    since = "".join(f", which needs {package} {release}" for package, release in list(row.get("since", {}).items())[:1])
    return f"Switch caching on with `{row['option']}`{since}"


def switch_on(row: Row, patch: Patch, measure: Measure) -> None:
    codebase, layout = patch.codebase, measure.layout
    if "text-since" in row and not any(one.message_span for one in layout.blocks if one.section == "system"):
        _as_message(row, patch, layout)
        return
    for holder in _holders(codebase, layout, row):
        check_release(codebase.index.project, holder.span.path, f"`{row['option']}`", row.get("since", {}))
        if barred := sorted(shapes.entries_of(holder).keys() & row.get("unless", ())):
            raise NotThisWay(f"with `{barred[0]}`, the request may go where `{row['option']}` is refused")
        given = shapes.entries_of(holder).get(row["option"])
        if row.get("first"):
            given = given or next(iter(getattr(holder, "positional", ())), None)
            if not isinstance(given, nodes.Literal):
                raise NotThisWay("its model is made by code that is not edited")
        if row["on"] == "receiver":
            patch.define(holder, row["name"], row["code"])
            patch.wrap(holder, f"{row['name']}({{}})".format)
        elif "around" not in row or given is None:
            set_option(patch, holder, row["option"], _data(row["value"]))
        elif is_text(codebase, given):
            patch.wrap(given, row["around"].format)
        else:
            raise NotThisWay("its model is made by code that is not edited")
        for name, module in row.get("imports", {}).items():
            if name not in codebase.index.file_of(holder).scope.bindings:
                patch.imports[holder.span.path].append(nodes.Import(holder.span, name, module, name))


def _as_message(row: Row, patch: Patch, layout: Layout) -> None:
    """A system prompt that is given as text becomes a message, which can hold the option."""
    codebase = patch.codebase
    text = codebase.expression(next((one.span for one in layout.blocks if one.section == "system"), None))
    call, ((package, release),) = text.parent.parent, row["text-since"].items()
    if not (isinstance(text.parent, nodes.Record) and isinstance(call, Call) and call.span == layout.sink):
        raise NotThisWay("the request is built by code that is not edited")
    callee = codebase.names.definition_of(call.callee)
    if not isinstance(callee, Outside) or callee.name.partition(".")[0] != package:
        raise NotThisWay("that text takes no marker in this API")
    if not is_pinned_from(codebase.index.project, text.span.path, package, release):  # an older one would throw
        raise Unfixable(f"only `{package}` {release} and later take a message there, and no manifest shows that")
    if not is_text(codebase, text, filled=True):
        raise Unfixable("the system prompt may be empty, and an empty block takes no marker")
    editor = codebase.editor(text.span.path)
    patch.wrap(text, lambda code: editor.data({"role": "system", "content": Code(code), row["option"]: row["value"]}))


def _holders(codebase: Codebase, layout: Layout, row: Row) -> list[Node]:
    if row["on"] == "message":
        return [codebase.expression(next((one.message_span for one in layout.blocks if one.section == "system"), None))]
    if row["on"] == "model":
        return [*_models(codebase, layout, row)]
    sink = codebase.expression(layout.sink)
    if "model" not in row:
        return [sink]
    models = _models(codebase, layout, row)
    way = [stop.node for stop in Flow(codebase, models[0]).way_to(sink)][:-1]
    methods = {one.name for one in way[:-1] if isinstance(one, nodes.Field) and shapes.call_of(one)}
    is_chain = any(isinstance(one, nodes.Operator) and one.operator == "|" for one in way)
    if way and not is_chain and methods.isdisjoint(words.listed("apis", "switching-models")):
        if row["on"] == "receiver" and isinstance(way[-1], nodes.Field) and methods <= set(row["keeping"]):
            return [way[-1].owner]
        if row["on"] == "call" and len(models) == 1 and _is_sole_receiver(codebase, layout, way):
            return [sink]
    raise NotThisWay(f"the call may go to something that takes no `{row['option']}`")


def _models(codebase: Codebase, layout: Layout, row: Row) -> list[Call]:
    """The calls that make the model: the one that its name gets to, or else those whose result gets to the request."""
    around = codebase.holding(layout.model_span)[::-1] if layout.model_span else []
    reached = [*around[:1], *(Flow(codebase, around[0]).expressions if around else ())]
    calls = [one.parent for one in reached if isinstance(one.parent, Call)]
    if "model" not in row and calls:  # a link in a builder's chain
        return calls[:1]

    def is_maker(call: Call) -> bool:
        found = codebase.names.definition_of(call.callee)
        return isinstance(found, Outside) and any(fnmatchcase(found.name, one) for one in row["model"])

    if not (found := [one for one in calls if is_maker(one)][:1]):
        names = [one.rpartition(".")[2] for one in row.get("model", ())]
        files = codebase.index.files_with(*(f"+{name}" for name in names))
        mentions = (shapes.call_of(one) for file in files for name in names for one in file.names.get(name, ()))
        found = [one for one in mentions if one and is_maker(one)]
    if len(found) > 1:
        found = [one for one in found if any(sink.span == layout.sink for sink in Flow(codebase, one).sinks)]
    if not found:
        raise NotThisWay(f"`{row['option']}` belongs where the model is made, which was not found")
    for call in found:
        if shapes.last_name(call) in row.get("any-vendor", ()) and not (around and around[0].parent is call):
            raise NotThisWay(f"`{shapes.last_name(call)}` may give another vendor's model, which takes no marker")
    return found


def model_at(codebase: Codebase, layout: Layout, user: Node) -> str:
    """The variable for the LangChain model that a request goes to, if that is set where `user` runs."""
    link = codebase.expression(layout.sink)
    while isinstance(link, Call) and isinstance(link.callee, nodes.Field):
        link = link.callee.owner
    scope, variable = codebase.scope(user), codebase.names.definition_of(link)
    if isinstance(link, nodes.Name) and isinstance(variable, Variable) and scope is codebase.scope(link):
        binding, *others = variable.scope.bindings[variable.name]
        ahead = scope is not variable.scope or (binding.parent is scope.node and binding.span < user.span)
        switching = words.listed("apis", "switching-models")
        made = binding.value if isinstance(binding, nodes.Assign) else None
        # The function that marks looks through one binding, and not into a chain.
        is_bare = isinstance(made, Call) and shapes.last_name(made) not in words.listed("apis", "chaining")
        if ahead and is_bare and not others and not any(map(codebase.index.mentions, switching)):
            return link.name
    raise NotThisWay("its model is not at hand where the text is written")


def _is_sole_receiver(codebase: Codebase, layout: Layout, way: list[Node]) -> bool:
    """Whether a call goes straight to the model that `way` starts with, whichever way the code takes."""
    is_plain = all(isinstance(one.parent, nodes.Assign | nodes.Field) or shapes.call_of(one) for one in way)
    is_sure = set(shapes.enclosing(way[0])) <= set(shapes.enclosing(way[-1]))
    return is_plain and is_sure and all(one.wire == layout.wire for one in codebase.by_sink[layout.sink])


def _data(value: Any) -> Any:
    """In a row, `{ code = "..." }` is written as it is."""
    if isinstance(value, list):
        return [_data(one) for one in value]
    return Code(value["code"]) if isinstance(value, dict) and "code" in value else value
