"""Resolves imports to the project's own modules, or to names outside it."""

import ast
import posixpath
import sys

from promptlint.analysis import access, holes, scopes, writes
from promptlint.analysis.frames import At, Session
from promptlint.analysis.modules import Module
from promptlint.analysis.values import MISSING, Foreign, Namespace, Opaque, Value
from promptlint.model.spans import Span
from promptlint.workspace.project import Project


def bound_by(statement: ast.Import | ast.ImportFrom, variable: str, at: At) -> Value:
    alias = next(alias for alias in reversed(statement.names) if writes.imported_name(alias) == variable)
    module, session, span = at.frame.scope.module, at.session, at.span(statement)
    if isinstance(statement, ast.Import):
        dotted = alias.name if alias.asname else variable
        found = find(alias.name, module.path, session)
        for _ in range(alias.name.count(".") - dotted.count(".") if found else 0):
            found = posixpath.dirname(found or "")
        return Namespace(found) if found is not None else access.external(Foreign(dotted), variable, span, session)
    origin = _origin(statement, module, session)
    if origin is None:
        return access.external(Foreign(f"{statement.module}.{alias.name}"), variable, span, session)
    if file_of(origin, session.project) == module.path:
        return _submodule(origin, alias.name, session.project) or holes.unknown(variable, span)
    return access.attribute(Namespace(origin), alias.name, span, session)


def starred(statement: ast.ImportFrom, name: str, module: Module, span: Span, session: Session) -> Value | None:
    """What `from somewhere import *` gives a name, if anything."""
    if statement.names[0].name != "*" or (origin := _origin(statement, module, session)) is None:
        return None
    return member(Namespace(origin), name, span, session)


def member(namespace: Namespace, name: str, span: Span, session: Session) -> Value | None:
    path = file_of(namespace.path, session.project)
    if path and _may_define(path, name, session) and (module := session.modules.get(path)):
        if name in writes.of_scope(module.scope) or name.startswith("__"):
            value = scopes.global_value(name, module, span, session)
            return None if value is MISSING else value
        if "*" in writes.of_scope(module.scope) and not _submodule(namespace.path, name, session.project):
            value = scopes.global_value(name, module, span, session)
            return None if isinstance(value, Opaque) and value.span == span and value.reason else value
    return _submodule(namespace.path, name, session.project)


def _may_define(path: str, name: str, session: Session) -> bool:
    """Spares parsing a package's `__init__.py` just to reach a module in it."""
    text = session.modules.text(path)
    return name in text or "import *" in text or name.startswith("__")


def file_of(stem: str, project: Project) -> str | None:
    return next((path for path in (posixpath.join(stem, "__init__.py"), f"{stem}.py") if project.exists(path)), None)


def _submodule(package: str, name: str, project: Project) -> Namespace | None:
    path = posixpath.join(package, name)
    return Namespace(path) if project.exists(f"{path}.py") or project.is_folder(path) else None


def _origin(statement: ast.ImportFrom, module: Module, session: Session) -> str | None:
    if not statement.level:
        return find(statement.module or "", module.path, session)
    folder = module.path
    for _ in range(statement.level):
        folder = posixpath.dirname(folder)
    return posixpath.join(folder, statement.module.replace(".", "/")) if statement.module else folder


def find(dotted: str, importer: str, session: Session) -> str | None:
    """The path, without a suffix, of the module that an absolute import names."""
    top = dotted.partition(".")[0]
    if top in sys.stdlib_module_names or not top:
        return None
    project, folder = session.project, posixpath.dirname(importer)
    # A file named after an SDK, in a folder of providers, is not that SDK.
    is_library = session.knowledge.is_sink_package(top)
    found = project.memo(("import", dotted, folder), lambda: _search(dotted, folder, is_library, project))
    return None if found is not None and f"{found}.py" == importer else found


def _search(dotted: str, folder: str, is_library: bool, project: Project) -> str | None:
    top, _, rest = dotted.partition(".")

    def is_package(path: str) -> bool:
        return project.exists(posixpath.join(path, "__init__.py"))

    ancestors = [folder]
    while ancestors[-1]:
        ancestors.append(posixpath.dirname(ancestors[-1]))
    roots = [] if is_library else [root for root in ancestors if not is_package(root)]
    roots += ["", "src"] if is_library else [posixpath.join(root, "src") for root in roots]
    homes = [posixpath.dirname(path) for path in project.named("__init__.py") if path.endswith(f"/{top}/__init__.py")]
    roots += [root for root in map(posixpath.dirname, homes) if not is_package(root) and not is_library]
    roots += [] if is_library else ancestors  # scripts import their neighbours, even from within a package
    for root in dict.fromkeys(roots):
        path = posixpath.join(root, dotted.replace(".", "/"))
        if file_of(path, project) or (project.is_folder(path) and not is_library):
            return path
    return rest.replace(".", "/") if top == project.root.name and is_package("") else None
