"""Classes, their methods, and the objects that they make."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from promptlint.analysis.evaluate import calls, fields, flow, positions
from promptlint.analysis.libraries import roles
from promptlint.analysis.reach.marks import Mark
from promptlint.analysis.values import holes, logic, strings
from promptlint.analysis.values.choices import choose, is_none
from promptlint.analysis.values.types import (
    MISSING,
    NONE,
    Arguments,
    Class,
    Function,
    Instance,
    Map,
    Member,
    Opaque,
    Seq,
    Str,
    Value,
    changed,
)
from promptlint.ir import nodes, shapes
from promptlint.ir.callers import fitting
from promptlint.ir.scopes import Scope
from promptlint.model.layout import Kind
from promptlint.model.spans import Span

if TYPE_CHECKING:
    from promptlint.analysis.evaluate.session import Session


_FEW_OVERRIDES = 3


def construct(kind: Class, arguments: Arguments, session: Session) -> Value:
    return (
        roles.message_from(kind.scope.name, arguments, session.knowledge, is_own=True)
        or session.library.construct(kind, arguments, session)
        or _as_its_base(kind.scope, arguments, session)
        or Instance(kind.scope, arguments, home=session)
    )


def _as_its_base(kind: Scope, arguments: Arguments, session: Session) -> Value | None:
    """A subclass of a framework's model sends what that does, unless it is built otherwise or may add a marker."""
    knowledge = session.knowledge
    for base in session.names.outside_bases(kind):
        if base.rpartition(".")[2] in knowledge.platforms and knowledge.matches("model-makers", base):
            may_mark = any(map(session.index.mentions, knowledge.words["markers"]))
            if not may_mark and not session.names.methods(kind, nodes.CONSTRUCTOR):
                return session.call_outside(base, arguments)
    return None


def any_instance(scope: Scope, session: Session) -> Instance:
    """The object that a method runs on, when no call says which."""
    root = session.root
    if scope not in root.links:
        return unknown_instance(scope, root)

    def built() -> Instance:
        return positions.built_at(root.links[scope], root) or unknown_instance(scope, root)

    return root.once(("built", scope), built, partial(unknown_instance, scope, root))


def unknown_instance(scope: Scope, session: Session) -> Instance:
    # Only the functions that store into it can say more, so without them one object serves every chain.
    home = session.root if any(not link.leads_to_sink for link in session.chain) else session.on(())
    once = any(session.knowledge.matches("singleton-decorators", name) for name in scope.decorators)
    return home.once(("any", scope), lambda: Instance(scope, once=once, is_shared=True, home=home))


def member(instance: Instance, name: str, span: Span, session: Session) -> Value | None:
    """Where a field and a method have one name, this is the field."""
    is_field = instance.scope.file.syntax.has_implicit_members and name in fields.declared(instance.scope, session)
    found = None if is_field else method(instance, name, span, session)
    return found or (instance.view and instance.view(name)) or fields.of(instance, name, span)


def method(instance: Instance, name: str, span: Span, session: Session, count: int | None = None) -> Value | None:
    """A method, or the value of a getter. `count` is the number of its arguments."""
    found = _picked(session.names.methods(instance.scope, name), count)
    if found is None or not found.is_function or _is_shadowed(instance.scope, found, session):
        return None
    options = [] if found.is_stub else [(instance, found)]
    overrides = [
        (one, own)
        for one in variants(instance, name, session)
        if (own := _picked(one.scope.members.get(name, []), count))
    ]
    # Storage and model back ends come by the dozen. One that gives no prompt text stands for all such.
    plain = [one for one in overrides if not session.reach.is_telling(one[1])]
    options += [one for one in overrides if one not in plain or len(plain) <= _FEW_OVERRIDES]
    values = [_bound(function, owner, span, session) for owner, function in options or [(instance, found)]]
    return choose(values, (instance.scope, tuple(owner.scope for owner, _ in options)))


def _picked(overloads: list[Scope], count: int | None) -> Scope | None:
    return (fitting(overloads, count) if count is not None else overloads)[-1] if overloads else None


def _is_shadowed(kind: Scope, function: Scope, session: Session) -> bool:
    """Whether a subclass gives a plain value to what is a getter of its base."""
    owner = next(one for one in session.names.lineage(kind) if function.name in one.bindings)
    return owner is not function.parent


def variants(instance: Instance, name: str, session: Session) -> list[Instance]:
    """An object of unknown origin, as each subclass that has its own idea of a member."""
    if instance.arguments is not None or name.startswith(("__", "<")):
        return []
    names = session.names
    found = []
    for child in names.subclasses(instance.scope):
        if name in child.bindings or names.own_changes(child, name) or _hands_up_a_prompt(child, name, session):
            # What the base's constructor has set so far may differ under a subclass's.
            view = None if nodes.CONSTRUCTOR in child.members else instance.view
            found.append(changed(instance, scope=child, view=view))
    return found


def _hands_up_a_prompt(child: Scope, field: str, session: Session) -> bool:
    """Whether its constructor gives that of its base a text, which no keyword names there."""
    if not child.file.syntax.has_implicit_members or not any(
        field in one.fields for one in session.names.lineage(child)
    ):
        return False
    calls = (getattr(one, "value", None) for made in child.members.get(nodes.CONSTRUCTOR, ()) for one in made.node.body)
    upwards = (
        one for one in calls if isinstance(one, nodes.Call) and shapes.dotted(one) == f"super.{nodes.CONSTRUCTOR}"
    )
    wanted = Mark.SENTENCE | Mark.PROMPT
    return any(session.reach.may_hold(given, wanted) for call in upwards for given in shapes.arguments_of(call))


def _bound(function: Scope, owner: Instance, span: Span, session: Session) -> Value:
    callee = Function(function, None, owner if function.receiver else None)
    if function.function.kind != "getter":
        return callee
    return calls.call(callee, Arguments(span, label=function.name, constant=()), session)


def class_attribute(kind: Class, name: str, span: Span, session: Session) -> Value | None:
    owner = next((one for one in session.names.lineage(kind.scope) if name in one.bindings), None)
    if owner is None:
        return None
    if found := owner.members.get(name):
        is_bound = found[-1].is_function and found[-1].function.kind == "class-method"
        return Class(found[-1]) if found[-1].is_class else Function(found[-1], None, kind if is_bound else None)
    frame = session.frame(owner)

    def shared() -> Value:
        value = holes.once_per_process(flow.lookup(name, frame.end, span))
        if isinstance(value, Str) and session.library.is_plain_data(owner, session):
            return Member(value.parts)
        return value

    value = flow.remembered(frame, ("shared", name), span, shared)
    return None if value is MISSING else value


def inherited(name: str, receiver: Value, caller: Scope, span: Span, session: Session) -> Value:
    """`super().name`, in the method `caller`."""
    start = receiver.scope if isinstance(receiver, Instance | Class) else caller.owner
    lineage = session.names.lineage(start) if start else []
    for owner in lineage[lineage.index(caller.owner) + 1 :] if caller.owner in lineage else ():
        if (found := owner.members.get(name)) and found[-1].is_function:
            return (
                _bound(found[-1], receiver, span, session)
                if isinstance(receiver, Instance)
                else Function(found[-1], None, receiver)
            )
    return holes.unknown(name, span, "it is defined outside the project")


def is_instance(value: Value, types: Value, session: Session) -> bool | None:
    if isinstance(types, Seq):
        answers = [is_instance(value, one, session) for one in types.items or ()]
        return True if any(answers) else None if None in answers or not answers else False
    qualified = types.scope.name if isinstance(types, Class) else getattr(getattr(types, "foreign", None), "name", "")
    role = roles.role_of_class(qualified.rpartition(".")[2], session.knowledge)
    if isinstance(value, Opaque):
        return False if value.kind is Kind.HISTORY and role == "system" else None
    if not isinstance(types, Class) and (answer := session.library.is_instance(value, qualified)) is not None:
        return answer
    if isinstance(value, Instance) and isinstance(types, Class):
        if types.scope in session.names.lineage(value.scope):
            return True
        if role and roles.role_of_class(value.scope.name, session.knowledge) not in (None, "", role):
            return False
        return None if value.arguments is None or role else False
    if isinstance(value, Map) and role:
        return logic.equal(value.get("role") or NONE, strings.literal(role, value.span))
    return False if is_none(value) or (isinstance(value, Str | Seq) and isinstance(types, Class)) else None
