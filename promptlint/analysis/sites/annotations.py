"""Methods with no body, whose annotations hold the templates of their prompts."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from promptlint.analysis.builders import objects, requests
from promptlint.analysis.builders.objects import Built
from promptlint.analysis.builders.rows import Annotations, Table, table_of
from promptlint.analysis.knowledge.knowledge import in_package
from promptlint.analysis.reach.reach import Reach
from promptlint.analysis.request import Request
from promptlint.analysis.sites import chains
from promptlint.analysis.sites.site import Site, Tier
from promptlint.analysis.values import holes, strings
from promptlint.analysis.values.types import Class, FilePath, Key, Lazy, Map, Seq, Value, changed
from promptlint.ir import nodes, shapes
from promptlint.ir.names import Variable
from promptlint.ir.scopes import File, Scope

if TYPE_CHECKING:
    from promptlint.analysis.evaluate.session import Session


def find(file: File, reach: Reach) -> Iterator[Site]:
    table = table_of(file.syntax.name)
    for row in table.annotations:
        if any(in_package(one.module, row.package) for one in file.imports):
            for method in file.scopes.values():
                if method.owner and method.is_stub and any(_template(method, name) for name in (row.system, row.user)):
                    yield Site(method.node, method, Tier.CALL, partial(_read, method, row, table))


def _named(holder: nodes.Node, name: str) -> nodes.Expression | None:
    written: tuple[nodes.Expression, ...] = getattr(holder, "decorators", ())
    return next((one for one in written if shapes.last_name(one).rpartition("$")[2] == name), None)


def _template(method: Scope, name: str) -> nodes.Call | None:
    """The method's own, or else its class's."""
    assert method.owner
    found = _named(method.node, name) or _named(method.owner.node, name)
    return found if isinstance(found, nodes.Call) else None


def _read(method: Scope, row: Annotations, table: Table, session: Session) -> Request | None:
    from promptlint.analysis.evaluate import parameters

    kind, frame = method.owner, session.frame(method)
    assert kind
    variables: dict[Key, Value | Lazy] = {}
    set_here: dict[str, tuple[Value | Lazy, nodes.Node]] = {}
    for name, parameter in method.parameters.items():
        value = variables[name] = Lazy(partial(parameters.value_of, name, frame))
        if isinstance(renamed := _named(parameter, row.variable), nodes.Call):
            variables.update({strings.known_text(session.evaluate(one)): value for one in shapes.arguments_of(renamed)})
        if any(_named(parameter, one) for one in row.memory):
            set_here["memory"] = value, parameter
        elif "user" not in set_here or (_named(parameter, row.user) and not _named(set_here["user"][1], row.user)):
            variables["it"], set_here["user"] = value, (value, parameter)
    for key, name in (("system", row.system), ("user", row.user)):
        if annotation := _template(method, name):
            set_here[key] = Lazy(partial(_text, annotation, row, session)), annotation
    notation = next((other for name, other in row.other_notations.items() if _named(kind.node, name)), row.notation)
    set_here["notation"] = strings.literal(notation, kind.span), kind.node
    set_here[objects.PARAMETERS] = Map(variables, method.span), method.node
    built = _service(kind, row, table, session)
    built = changed(
        built,
        entries={**built.entries, **{key: value for key, (value, _) in set_here.items()}},
        spans={**built.spans, **{key: node.span for key, (_, node) in set_here.items()}},
    )
    return requests.of(built, method.span, f"{kind.name}.{method.name}", session)


def _text(annotation: nodes.Call, row: Annotations, session: Session) -> Value:
    named, span = shapes.entries_of(annotation), annotation.span
    if row.resource in named:
        return FilePath(f"*/{(strings.known_text(session.evaluate(named[row.resource])) or '*').lstrip('/')}", span)
    lines = [session.evaluate(one) for one in (*annotation.positional, named.get("value")) if one]
    delimiter = session.evaluate(named["delimiter"]) if "delimiter" in named else strings.literal("\n", span)
    items = lines[0] if len(lines) == 1 and isinstance(lines[0], Seq) else Seq(lines)
    return strings.join(strings.to_text(delimiter, span), items, span)


def _service(kind: Scope, row: Annotations, table: Table, session: Session) -> Built:
    """The builder that implements an interface, or else the one that a container would use."""
    assert kind.parent
    home = session.on(())
    for mention in session.names.references(Variable(kind.parent, kind.name)):
        scope = session.index.scope_of(mention)
        sites = (site for site in chains.find(scope.file, session.reach) if site.scope is scope)
        for call in (site.node for site in sites if isinstance(site.node, nodes.Call)):
            built = chains.sent(call, table, home)
            if built and isinstance(service := built.get("service"), Class) and service.scope is kind:
                return built
    builder = table.of_class(row.provider)
    assert builder
    wanted = nodes.Parameter(kind.span, "", type=nodes.Type(kind.span, builder.provider))
    model = session.library.declared(wanted, kind, home)
    unseen = holes.unknown("its options", kind.span, "the container sets them")
    return objects.spread(objects.blank(builder, kind.span, unseen), next(iter(objects.among(model or unseen)), unseen))
