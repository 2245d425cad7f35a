"""What the spelling of a chain of calls says of it."""

from promptlint.analysis.builders.rows import table_of
from promptlint.ir import nodes as ir
from promptlint.ir import shapes
from promptlint.languages.jvm.lowering.scopes import THIS
from promptlint.languages.jvm.words import words


def class_asked_for(call: ir.Call) -> str:
    """`X`, if a chain such as `AiServices.builder(X.class).build()` ends here, and so gives an object of that type."""
    if shapes.last_name(call) not in ("build", "create"):
        return ""
    while isinstance(call.callee, ir.Field) and isinstance(call.callee.owner, ir.Call):
        call = call.callee.owner
    is_factory = call.positional and shapes.dotted(call).rpartition("$")[2] in words("proxy-factories")
    return shapes.dotted(call.positional[0]).removesuffix(".java") if is_factory else ""


def builder_set_by(value: ir.Expression) -> ir.Name | None:
    """The variable that a chain of calls starts with, if one of them is a builder's."""
    sets = False
    while isinstance(value, ir.Call) and isinstance(value.callee, ir.Field):
        sets |= bool(value.positional) and table_of("jvm").is_setter(value.callee.name)
        value = value.callee.owner
    return value if sets and isinstance(value, ir.Name) and value.name != THIS and not value.name[0].isupper() else None


def is_parallel(items: ir.Expression) -> bool:
    return "parallel" in shapes.dotted(items)
