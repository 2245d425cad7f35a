"""What Python supplies for the IR."""

import builtins
from collections.abc import Callable, Mapping, Sequence

from promptlint.ir.language import Package
from promptlint.ir.nodes import Fold, Function, Module
from promptlint.languages.python import imports, lowering
from promptlint.model.source import SourceFile
from promptlint.workspace.project import Project

_BUILTINS = frozenset((*dir(builtins), "__file__"))
_MUTATORS = {
    **dict.fromkeys(("append", "appendleft", "extend", "insert", "add", "write", "writelines"), "grow"),
    **dict.fromkeys(("pop", "popleft", "remove", "discard", "clear"), "shrink"),
    **dict.fromkeys(("update", "set", "setdefault", "sort", "reverse"), "edit"),
}


class Python:
    name = "python"
    suffixes: tuple[str, ...] = (".py", ".ipynb")
    mutators: Mapping[str, str] = _MUTATORS
    iterators: frozenset[str] = frozenset()
    has_implicit_members = False

    def lower(self, source: SourceFile) -> Module:
        return lowering.lower(source)

    def lower_folded(self, source: SourceFile, folds: Sequence[Fold]) -> tuple[Module, Callable[[Fold], Function]]:
        return lowering.lower_folded(source, folds)

    def find(self, module: str, importer: str, project: Project) -> Package | None:
        return imports.find(module, importer, project)

    def child(self, package: Package, name: str, project: Project) -> Package | None:
        return imports.child(package, name, project)

    def outside_name(self, module: str, member: str | None) -> str:
        return f"{module}.{member}" if member else module

    def builtin_name(self, name: str, wildcards: tuple[str, ...]) -> str | None:
        if name in _BUILTINS:
            return f"builtins.{name}"
        return f"{wildcards[0]}.{name}" if len(wildcards) == 1 else None


SYNTAX = Python()
