"""What a language supplies for the IR. Its library models are in `analysis.protocols`."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

from promptlint.ir.nodes import Fold, Function, Module
from promptlint.model.source import SourceFile
from promptlint.workspace.project import Project


class Package(NamedTuple):
    """What an import leads to in the project."""

    name: str  # unique in the project, in whatever form the language likes
    files: tuple[str, ...]  # whose names it holds: one module, the files of a JVM package, or one text or data file


class Folding(Protocol):
    """What a `Syntax` also is if its modules list folds."""

    def lower_folded(self, source: SourceFile, folds: Sequence[Fold]) -> tuple[Module, Callable[[Fold], Function]]:
        """The module without those bodies, and a way to lower one of those functions in full."""


class Syntax(Protocol):
    """Its methods may read nothing but their arguments."""

    name: str  # languages that import from each other, as Java and Kotlin do, are one
    suffixes: tuple[str, ...]
    # Methods that change a list, a record or a text buffer, and how: "grow", "shrink" or "edit".
    mutators: Mapping[str, str]
    # Methods that call their closure once for each item of what they are called on.
    iterators: frozenset[str]
    # Whether a bare name in a method may be a member of its class, or of a base.
    has_implicit_members: bool

    def lower(self, source: SourceFile) -> Module:
        """Raises `SourceError` if nothing of the file can be read."""

    def find(self, module: str, importer: str, project: Project) -> Package | None:
        """What an import in the file `importer` names. None if that is outside the project."""

    def child(self, package: Package, name: str, project: Project) -> Package | None:
        """A package within a package."""

    def outside_name(self, module: str, member: str | None) -> str:
        """The dotted name that `rules/` uses for an import from outside the project."""

    def builtin_name(self, name: str, wildcards: tuple[str, ...]) -> str | None:
        """The same, for a name that the project does not bind, given the file's wildcard imports from outside."""
