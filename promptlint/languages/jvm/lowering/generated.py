"""The members that have no source: those of records, data classes and Lombok, and what a container injects."""

from collections.abc import Iterator, Sequence

from promptlint.ir import nodes as ir
from promptlint.languages.jvm.lowering.base import ENUM, SETTING, dotted_name, made_up
from promptlint.languages.jvm.lowering.scopes import THIS
from promptlint.model.spans import Span
from promptlint.model.text import Text

Annotations = Sequence[ir.Expression]


def annotation_name(annotation: ir.Expression) -> str:
    callee = annotation.callee if isinstance(annotation, ir.Call) else annotation
    return callee.name.rpartition("$")[2] if isinstance(callee, ir.Name | ir.Field) else ""


def annotation_text(annotations: Annotations, name: str, *keywords: str) -> ir.Literal | None:
    """The string that an annotation is given: under one of the keywords, or without one for `value`."""
    for annotation in annotations:
        if isinstance(annotation, ir.Call) and annotation_name(annotation) == name:
            given = [*(("value", value) for value in annotation.positional), *annotation.keywords]
            for keyword, value in given:
                if keyword in keywords and isinstance(value, ir.Literal):
                    return value
    return None


def injected(declared: ir.Parameter, of_class: Annotations, otherwise: ir.Expression | None) -> ir.Expression | None:
    """What a field or a parameter holds once the container has filled it from the settings, if it does."""
    span, annotations = declared.span, declared.decorators
    if not annotations and not of_class:
        return otherwise
    if written := annotation_text(annotations, "Value", "value"):
        wanted = ir.Literal(written.span, written.text)
    elif key := annotation_text(annotations, "ConfigProperty", "name"):
        wanted = made_up(span, f"${{{key.text.text}}}")
        default = annotation_text(annotations, "ConfigProperty", "defaultValue")
        otherwise = ir.Literal(default.span, default.text) if default else otherwise
    elif prefix := annotation_text(of_class, "ConfigurationProperties", "value", "prefix"):
        if declared.type and not declared.type.kind:
            return otherwise
        wanted = made_up(span, f"${{{prefix.text.text}.{declared.name}}}")
    else:
        return otherwise
    return ir.Call(span, ir.Name(span, SETTING), (wanted, otherwise) if otherwise else (wanted,))


def own(span: Span, name: str) -> ir.Field:
    return ir.Field(span, ir.Name(span, THIS), name)


def stored(field: ir.Parameter) -> ir.Assign:
    """`this.x = x`"""
    return ir.Assign(field.span, own(field.span, field.name), ir.Name(field.span, field.name))


def as_parameter(field: ir.Parameter) -> ir.Parameter:
    return ir.Parameter(field.span, field.name, type=field.type)


def method(span: Span, name: str, parameters: Sequence[ir.Parameter], *body: ir.Statement) -> ir.Function:
    return ir.Function(span, name, tuple(parameters), body, ir.Parameter(span, THIS))


def getter(field: ir.Parameter, name: str) -> ir.Function:
    function = method(field.span, name, (), ir.Return(field.span, own(field.span, field.name)))
    function.returns = field.type
    return function


def setter(field: ir.Parameter, name: str) -> ir.Function:
    """It returns its object, as those of a builder do."""
    return method(
        field.span, name, [as_parameter(field)], stored(field), ir.Return(field.span, ir.Name(field.span, THIS))
    )


def accessor_name(verb: str, field: ir.Parameter) -> str:
    if verb == "get" and field.type and field.type.name == "boolean":
        verb = "is"
    return verb + field.name[:1].upper() + field.name[1:]


def to_text(span: Span, name: str, fields: Sequence[ir.Parameter], brackets: str) -> ir.Function:
    """`Point(x=1, y=2)`"""
    pieces: list[Text | ir.Placeholder] = [made_up(span, name + brackets[0]).text]
    for position, field in enumerate(fields):
        label = made_up(field.span, f"{', ' if position else ''}{field.name}=")
        pieces += [label.text, ir.Placeholder(field.span, own(field.span, field.name))]
    pieces.append(made_up(span, brackets[1]).text)
    return method(span, ir.TO_TEXT, (), ir.Return(span, ir.Interpolation(span, tuple(pieces))))


def hash_code(span: Span) -> ir.Function:
    """It is there to show that the object hashes by its fields."""
    return method(span, "hashCode", (), ir.Return(span, ir.Unknown(span)))


def enum_constant(span: Span, name: str, made: ir.Call) -> ir.Expression:
    """One with no arguments is only its name."""
    has_state = made.positional or made.keywords
    return ir.Call(span, ir.Name(span, ENUM), (made_up(span, name), made) if has_state else (made_up(span, name),))


def builder(span: Span, path: Sequence[str], fields: Sequence[ir.Parameter]) -> Iterator[ir.Statement]:
    """Lombok's builder. The object stands in for it, so that defaults and inherited fields need no copying."""
    yield ir.Function(span, "builder", (), (ir.Return(span, ir.Call(span, dotted_name(span, *path))),))
    yield method(span, "build", (), ir.Return(span, ir.Name(span, THIS)))
    yield from (setter(field, field.name) for field in fields)


def add_container_calls(span: Span, body: list[ir.Statement]) -> None:
    """Ends each constructor with what a container calls on a new object: setters with `@Value`, `@PostConstruct`."""
    methods = [one for one in body if isinstance(one, ir.Function)]
    setters, last = [], []
    for function in methods:
        at = function.span
        if not function.decorators or function.receiver is None:
            continue
        if value := injected(ir.Parameter(at, function.name, decorators=function.decorators), (), None):
            setters.append(ir.Do(at, ir.Call(at, own(at, function.name), (value,))))
        elif "PostConstruct" in map(annotation_name, function.decorators):
            last.append(ir.Do(at, ir.Call(at, own(at, function.name))))
    if setters or last:
        body.append(method(span, ir.AFTER_CONSTRUCTOR, (), *setters, *last))
        for constructor in (one for one in methods if one.name == ir.CONSTRUCTOR):
            constructor.body += (ir.Do(span, ir.Call(span, own(span, ir.AFTER_CONSTRUCTOR))),)
