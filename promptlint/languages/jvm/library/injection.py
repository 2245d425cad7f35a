"""What a container gives a constructor, a bean's method or a field: a bean, or a model that the settings describe."""

import re
from collections.abc import Iterator

from promptlint.analysis.builders import objects
from promptlint.analysis.builders.rows import Builder, table_of
from promptlint.analysis.protocols import Session
from promptlint.analysis.values import holes
from promptlint.analysis.values.types import NONE, Arguments, Function, Instance, Value
from promptlint.config.tables import load_table
from promptlint.ir import nodes
from promptlint.ir.names import Outside
from promptlint.ir.scopes import Scope
from promptlint.languages.jvm.library import settings
from promptlint.languages.jvm.library.names import without_package
from promptlint.languages.jvm.lowering import generated
from promptlint.languages.jvm.packages import shared_depth
from promptlint.languages.jvm.words import words
from promptlint.model.spans import Span

TABLE = table_of("jvm")


def provided(parameter: nodes.Parameter, scope: Scope, session: Session) -> Value | None:
    if parameter.type is None or parameter.type.kind or not _is_filled_by_container(parameter, scope, session):
        return None
    wanted = parameter.type.name if not parameter.name else _outside_type(parameter.type, scope, session)
    if not (row := TABLE.of_class(wanted)):
        return None
    names = {parameter.name, *_given_names(parameter.decorators)}
    return _of_type(wanted, row, names, parameter.span, session)


def _is_filled_by_container(parameter: nodes.Parameter, scope: Scope, session: Session) -> bool:
    if scope.is_class:
        return not parameter.name or not words("injecting-annotations").isdisjoint(
            map(generated.annotation_name, parameter.decorators)
        )
    if scope.name == nodes.CONSTRUCTOR and scope.owner:
        return scope.owner.is_decorated(*words("singleton-decorators")) or scope.is_decorated(
            *words("injecting-annotations")
        )
    return scope.is_decorated(*words("bean-annotations"))


def _outside_type(declared: nodes.Type | None, scope: Scope, session: Session) -> str:
    found = session.names.type_of(declared, scope) if declared else None
    return found.name if isinstance(found, Outside) else ""


def _given_names(annotations: generated.Annotations) -> Iterator[str]:
    for name in (*words("injecting-annotations"), *words("bean-annotations")):
        if text := generated.annotation_text(annotations, name, "value", "name"):
            yield text.text.text


def _of_type(wanted: str, row: Builder, names: set[str], span: Span, session: Session) -> Value | None:
    beans = [bean for bean in _beans(session) if _fits(_type_made_by(bean, session), wanted)]
    beans = [bean for bean in beans if not bean.node.span.contains(span)]
    # A module with beans or settings of its own does not use its siblings'.
    own = [bean for bean in beans if shared_depth(bean.file.path, span.path) >= _module_depth(span.path)]
    if beans := own or ([] if settings.are_in(_module_depth(span.path), span.path, session) else beans):
        named = [bean for bean in beans if not names.isdisjoint((bean.name, *_given_names(bean.function.decorators)))]
        picked = named or [bean for bean in beans if bean.is_decorated("Primary")] or beans
        return _made_by(picked[0], span, session) if len(picked) == 1 else None
    if not row.provider:
        return _from_settings(row, span, session)
    model_row = TABLE.of_class(row.provider)
    if not (model_row and wanted.endswith("Builder")):
        return None
    models = objects.among(_of_type(row.provider, model_row, set(), span, session) or NONE)
    return objects.spread(objects.blank(row, span), models[0] if len(models) == 1 else holes.unknown("its model", span))


def _module_depth(path: str) -> int:
    return f"/{path}".partition("/src/")[0].count("/") if "/src/" in f"/{path}" else 0


def _type_made_by(bean: Scope, session: Session) -> str:
    """In Kotlin it need not be declared, and is then the class that its chain of calls starts from."""
    if bean.function.returns:
        return _outside_type(bean.function.returns, bean, session)
    chains = (one for result in bean.returns if result.value for one in session.names.meanings(result.value))
    found = (re.match(r"[a-z.\d]*[A-Z]\w*", one.name) for one in chains if isinstance(one, Outside))
    return next((one[0] for one in found if one), "")


def _fits(made: str, wanted: str) -> bool:
    """An `OpenAiChatModel` is a `ChatModel`."""
    return bool(made) and without_package(made).endswith(without_package(wanted))


def _beans(session: Session) -> list[Scope]:
    def work() -> list[Scope]:
        scopes = (
            one for file in session.names.index.files_with(*words("bean-annotations")) for one in file.scopes.values()
        )
        return [one for one in scopes if one.is_function and one.is_decorated(*words("bean-annotations"))]

    return session.project.memo("jvm beans", work)


def _made_by(bean: Scope, span: Span, session: Session) -> Value:
    unseen = holes.unknown("a bean", span, "the container passes it")
    owner = Instance(bean.owner, once=True, is_shared=True, home=session) if bean.owner and bean.receiver else None
    made = session.call(Function(bean, None, owner), Arguments(span, more_keywords=unseen, label=bean.name))
    return holes.once_per_process(made)


def _from_settings(asked: Builder, span: Span, session: Session) -> Value | None:
    """A starter's model: of the class that is asked for, or else the only one that the settings describe."""
    rows = [asked] if asked.settings else [row for row in TABLE.builders if row.package == asked.package]
    given = {row: list(_settings_of(row, span, session)) for row in rows}
    with_model = [row for row in rows if any(method == "model" for method, _ in given[row])]
    found = with_model or [row for row in rows if given[row] or asked.settings]
    if len(found) != 1:
        return None
    built = objects.blank(found[0], span)
    for method, value in given[found[0]]:
        built = objects.among(session.method(built, method, Arguments(settings.place_of(value, span), [value])))[0]
    # Code may still add to what a starter builds.
    may_add = any(map(session.names.index.mentions, words("markers")))
    return objects.spread(built, holes.unknown("its options", span)) if may_add else built


def _settings_of(row: Builder, span: Span, session: Session) -> Iterator[tuple[str, Value]]:
    for prefix in row.settings:
        for key, method in load_table("jvm")["builder-settings"].items():
            if value := settings.lookup(f"{prefix}.{key}", span, session):
                yield method, value
