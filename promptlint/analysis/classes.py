"""Classes and their objects."""

import ast
from dataclasses import dataclass, replace
from functools import partial

from promptlint.analysis import (
    access,
    callers,
    calls,
    flow,
    hierarchy,
    holes,
    mappings,
    parameters,
    relevance,
    roles,
    stores,
    strings,
    writes,
)
from promptlint.analysis.choices import choose, each_option, is_none, options_of
from promptlint.analysis.frames import At, Frame, Session
from promptlint.analysis.limits import MAX_OVERRIDES
from promptlint.analysis.modules import Scope
from promptlint.analysis.values import (
    MISSING,
    NONE,
    Arguments,
    Class,
    Function,
    Instance,
    Lazy,
    Map,
    Modelled,
    Opaque,
    Seq,
    Str,
    Value,
    changed,
)
from promptlint.model.layout import Kind, Volatility
from promptlint.model.spans import Span

_FEW_OVERRIDES = 3
_PROPERTIES = ("property", "cached_property", "computed_field", "classproperty")
_INITIALISERS = ("__init__", "__post_init__", "model_post_init", "__attrs_post_init__")


@dataclass(eq=False, slots=True)
class FieldDefault(Modelled):
    """`field(...)` or `Field(...)` in a class body."""

    default: Value | None
    factory: Value | None
    span: Span


def construct(kind: Class, arguments: Arguments, session: Session) -> Value:
    scope = kind.scope
    if message := roles.message_from(scope.name, arguments, session, is_own=True):
        return message
    if any(base.endswith("TypedDict") for base in hierarchy.foreign_bases(scope, session)):
        return mappings.of_keywords(arguments)
    if set(scope.members) == {"__missing__"}:  # a dict for `format_map` that leaves unknown fields as they are
        return mappings.merge([arguments.get(0) or NONE, mappings.of_keywords(arguments)], arguments.span)
    if is_plain_data(scope, session):
        return arguments.get(0) or holes.unknown(arguments.label, arguments.span)
    return Instance(scope, arguments)


def is_plain_data(scope: Scope, session: Session) -> bool:
    """Whether the objects of a class are really dicts or scalars."""
    return any(base.endswith(("TypedDict", "Enum")) for base in hierarchy.foreign_bases(scope, session))


def any_instance(scope: Scope, session: Session) -> Instance:
    """The object that a method runs on, when no call says which."""
    if scope not in session.instances:
        session.instances[scope] = Instance(scope)
        try:
            built = callers.built_at(session.chain[scope], session) if scope in session.chain else None
        finally:
            unknown = session.instances.pop(scope)
        session.instances[scope] = built or unknown
    return session.instances[scope]


def method(instance: Instance, name: str, span: Span, session: Session) -> Value | None:
    """A method, or the value of a property."""
    found = _definition(instance.scope, name, session)
    if not isinstance(found, Scope) or not found.is_function:
        return None
    options = [] if calls.is_stub(found) else [(instance, found)]
    overrides = [(one, member) for one in _variants(instance, name, session) if (member := one.scope.members.get(name))]
    # Storage and model back ends come by the dozen, and hold no prompt.
    if len(overrides) <= _FEW_OVERRIDES or relevance.TELLING_NAME.search(name):
        options += overrides
    values = [_bound(member, owner, span, session) for owner, member in options or [(instance, found)]]
    return choose(values, (instance.scope, tuple(owner.scope for owner, _ in options)))


def _variants(instance: Instance, name: str, session: Session) -> list[Instance]:
    """An object of unknown origin, as each subclass that has its own idea of an attribute."""
    if instance.arguments is not None or name.startswith("__"):
        return []
    subclasses = hierarchy.subclasses_mentioning(instance.scope, name, session)
    own = [child for child in subclasses if name in writes.of_scope(child) or any(stores.attribute_uses(name, child))]
    # What the base's constructor has set so far may differ under a subclass's.
    return [
        replace(instance, scope=child, attributes={}, view=None if "__init__" in child.members else instance.view)
        for child in own[:MAX_OVERRIDES]
    ]


def _bound(member: Scope, owner: Instance, span: Span, session: Session) -> Value:
    function = Function(member, None, None if member.is_decorated("staticmethod") else owner)
    if not member.is_decorated(*_PROPERTIES):
        return function
    return calls.call(function, Arguments(span, label=member.name), session)


def _definition(scope: Scope, name: str, session: Session, after: Scope | None = None) -> Scope | Lazy | None:
    """What the class bodies say of a name: a function or class, or another value."""
    lineage = hierarchy.lineage(scope, session)
    for owner in lineage[lineage.index(after) + 1 :] if after in lineage else lineage:
        if name in owner.members:
            return owner.members[name]
        if name in writes.of_scope(owner):
            return Lazy(lambda: flow.lookup(name, session.frame(owner).end, owner.span))  # noqa: B023
    return None


def class_attribute(kind: Class, name: str, span: Span, session: Session) -> Value | None:
    if name == "__doc__":
        return parameters.docstring(kind.scope, session)
    if name == "__name__":
        return strings.literal(kind.scope.name, span)
    found = _definition(kind.scope, name, session)
    if isinstance(found, Scope):
        return (
            Class(found)
            if found.is_class
            else Function(found, None, kind if found.is_decorated("classmethod") else None)
        )
    if found is None:
        return None
    return found.get() if session.runs_once else holes.once_per_process(found.get())


def inherited(name: str, at: At, span: Span) -> Value:
    """`super().name`."""
    scope, session = at.frame.scope, at.session
    if scope.owner and scope.receiver_name:
        receiver = flow.read_name(scope.receiver_name, at, span)
        start = receiver.scope if isinstance(receiver, Instance | Class) else scope.owner
        found = _definition(start, name, session, after=scope.owner)
        if isinstance(found, Scope) and found is not scope:
            return (
                _bound(found, receiver, span, session)
                if isinstance(receiver, Instance)
                else Function(found, None, receiver)
            )
    return holes.unknown(name, span, "it is defined outside the project")


def instance_attribute(instance: Instance, name: str, span: Span, session: Session) -> Value | None:
    if name == "__class__":
        return Class(instance.scope)
    if name == "__dict__":
        return fields_of(instance, span, session)
    if name not in instance.attributes:
        instance.attributes[name] = holes.unknown(name, span, "it depends on itself")
        try:
            value = session.knowledge.declared(_attribute(instance, name, span, session), name, span)
        finally:
            del instance.attributes[name]
        instance.attributes[name] = value
    return instance.attributes[name]


def _attribute(instance: Instance, name: str, span: Span, session: Session) -> Value:
    value = _own_attribute(instance, name, span, session)
    variants = _variants(instance, name, session)
    options = [] if variants and _is_placeholder(value) else [(instance.scope, value)]
    options += [(variant.scope, _own_attribute(variant, name, span, session)) for variant in variants]
    options = [(scope, option) for scope, option in options if option is not MISSING]
    # Whoever builds or holds the object may set what its class leaves empty.
    if not options or (instance.arguments is None and all(_is_placeholder(option) for _, option in options)):
        unset = Opaque(name, span, reason="no code that sets it was found", pending=_pending(instance))
        if options and isinstance(options[0][1], Seq) and options[0][1].is_set:
            return options[0][1]
        return session.knowledge.named(unset, name, span)
    is_empty_list = isinstance(value, Seq) and not (variants or value.parts or value.is_set)
    if is_empty_list and (instance.is_held or instance.once) and stores.grows_elsewhere(name, session):
        return session.knowledge.named(holes.unknown(name, span, "code outside its class adds to it"), name, span)
    found = choose([option for _, option in options], (instance.scope, tuple(scope for scope, _ in options)))
    return each_option(found, _held) if any(isinstance(one, Instance) for one in options_of(found)) else found


def _held(value: Value) -> Value:
    if isinstance(value, Instance) and value.arguments and not value.is_held:
        return changed(value, is_held=True, attributes={})
    return value


def _is_placeholder(value: Value) -> bool:
    if isinstance(value, Str | Seq):
        return not value.parts
    return is_none(value) or (isinstance(value, Map) and value.is_closed and not value.entries)


def _pending(instance: Instance) -> tuple[Scope, ...]:
    if instance.arguments is not None:
        return ()
    return instance.pending if instance.typed else (instance.scope,)


def _own_attribute(instance: Instance, name: str, span: Span, session: Session) -> Value:
    uses = [use for owner in hierarchy.lineage(instance.scope, session) for use in stores.attribute_uses(name, owner)]
    value = _when_built(instance, name, bool(uses), span, session)
    if instance.once:
        value = holes.once_per_process(value)
    elif pending := _pending(instance):
        # How often a constructor's clock is read depends on where the object is built.
        value = holes.rewrite_changing(value, partial(_per_object, pending))
    building = [
        member for key in _INITIALISERS if isinstance(member := _definition(instance.scope, key, session), Scope)
    ]
    later = [
        use
        for use in uses
        if use.scope.name not in _INITIALISERS and not use.scope.is_decorated("setter")
        if value is MISSING or not any(f".{use.scope.name}(" in member.text for member in building)
    ]
    return stores.of_attribute(value, name, later, span, session)


def _per_object(pending: tuple[Scope, ...], value: Opaque) -> Opaque:
    volatility = Volatility.CONVERSATION if value.kind in (Kind.CLOCK, Kind.RANDOM) else value.volatility
    return replace(
        value,
        pending=(*value.pending, *pending),
        volatility=min(volatility, value.volatility, key=lambda one: one.rank),
    )


def _when_built(instance: Instance, name: str, is_stored: bool, span: Span, session: Session) -> Value:
    unseen = Opaque("an argument", span, pending=_pending(instance))
    arguments = instance.arguments or Arguments(span, more_positional=unseen, more_keywords=unseen)
    blank = replace(instance, attributes={}, view=lambda asked: _field(instance, asked, arguments, span, session))
    for initialiser in _INITIALISERS if is_stored else ():
        member = _definition(instance.scope, initialiser, session)
        if isinstance(member, Scope) and member.receiver_name:
            given = arguments if initialiser == "__init__" else Arguments(span)
            variable = f"{member.receiver_name}.{name}"
            key = (initialiser, instance.scope, instance.arguments, instance.pending)
            frame = session.initialisers.setdefault(key, Frame(session, member, given, blank))
            return flow.final_value(variable, frame, span)
    return _field(instance, name, arguments, span, session)


def _field(instance: Instance, name: str, arguments: Arguments, span: Span, session: Session) -> Value:
    """An attribute that no method has set: a field of a dataclass or model, or an attribute of the class."""
    declared = class_attribute(Class(instance.scope), name, span, session)
    if isinstance(declared, FieldDefault):
        factory = declared.factory
        declared = calls.call(factory, Arguments(declared.span, label=name), session) if factory else declared.default
    fields = _fields(instance.scope, session)
    has_initialiser = _definition(instance.scope, "__init__", session) is not None
    bases = hierarchy.foreign_bases(instance.scope, session)
    is_model = any(not base.startswith(("abc.", "typing.Generic", "typing.Protocol", "builtins.")) for base in bases)
    takes_fields = is_model or (
        not has_initialiser and any(c.decorators for c in hierarchy.lineage(instance.scope, session))
    )
    position = list(fields).index(name) if name in fields and not has_initialiser else None
    if takes_fields and (given := arguments.get(position, name)) is not None:
        return mappings.or_else(given, declared or MISSING)
    if name not in fields:
        return declared or MISSING
    owner, node = fields[name]
    where = owner.module.span(node.target)
    if any(base.endswith("Settings") for base in bases):
        setting = Opaque(name, where, Kind.CONFIG, Volatility.STABLE)
        return parameters.or_default(setting, declared, name, session)
    if declared is not None and not (takes_fields and arguments.more_keywords):
        return declared
    if not takes_fields and any(stores.attribute_uses(name, owner)):
        return MISSING
    unset = Opaque(
        name, where, reason="no code that sets it was found", pending=getattr(arguments.more_keywords, "pending", ())
    )
    # A field's default may be a clock, but an object of unknown origin may have been stored long ago.
    declared = None if instance.typed and declared and declared.varies and isinstance(declared, Opaque) else declared
    return parameters.or_default(
        parameters.typed(unset, node.annotation, session.frame(owner).end), declared, name, session
    )


def _fields(scope: Scope, session: Session) -> dict[str, tuple[Scope, ast.AnnAssign]]:
    fields: dict[str, tuple[Scope, ast.AnnAssign]] = {}
    for owner in reversed(hierarchy.lineage(scope, session)):
        fields |= owner.fields
    return fields


def field_names(instance: Instance, session: Session) -> list[str]:
    names = list(_fields(instance.scope, session))
    if isinstance(initialiser := _definition(instance.scope, "__init__", session), Scope):
        prefix = f"{initialiser.receiver_name}."
        names += [key.removeprefix(prefix) for key in writes.of_scope(initialiser) if key.startswith(prefix)]
    return [name for name in dict.fromkeys(names) if name.isidentifier()]


def fields_of(instance: Instance, span: Span, session: Session) -> Map:
    """`asdict`, `vars` and `model_dump`."""

    def entry(name: str) -> Lazy:
        return Lazy(lambda: access.attribute(instance, name, span, session))

    return Map({name: entry(name) for name in field_names(instance, session)}, span)
