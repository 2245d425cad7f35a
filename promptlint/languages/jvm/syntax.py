"""What the IR needs to know of Java and Kotlin."""

from collections.abc import Mapping

from promptlint.analysis.builders.rows import table_of
from promptlint.analysis.knowledge.knowledge import in_package
from promptlint.ir.language import Package
from promptlint.ir.nodes import Module
from promptlint.languages.jvm import packages
from promptlint.languages.jvm.lowering.base import BECAME
from promptlint.languages.jvm.lowering.java import JavaFile
from promptlint.languages.jvm.lowering.kotlin import KotlinFile
from promptlint.languages.jvm.parsing import is_kotlin, parse
from promptlint.languages.jvm.words import words
from promptlint.model.source import SourceFile
from promptlint.workspace.project import Project


class JvmSyntax:
    name = "jvm"
    suffixes: tuple[str, ...] = packages.SUFFIXES
    mutators: Mapping[str, str] = {
        method: how for how in ("grow", "shrink", "edit") for method in words(f"{how}-methods")
    } | {BECAME: "edit"}
    iterators = words("iterating-methods")
    has_implicit_members = True

    def lower(self, source: SourceFile) -> Module:
        root, problems = parse(source)
        lowering = KotlinFile(source) if is_kotlin(source.path) else JavaFile(source)
        body = lowering.module(root)
        return Module(source.span(0, len(source.text)), body, None, (*problems, *lowering.problems))

    def find(self, module: str, importer: str, project: Project) -> Package | None:
        return packages.find(module, importer, project)

    def child(self, package: Package, name: str, project: Project) -> Package | None:
        return None

    def outside_name(self, module: str, member: str | None) -> str:
        return f"{module}.{member}" if member else module

    def builtin_name(self, name: str, wildcards: tuple[str, ...]) -> str | None:
        """A class is taken to come from an LLM library that is imported whole. The JDK's models ask for no package."""
        is_class = name[:1].isupper() or name in words("kotlin-builder-functions")
        libraries = (one for one in wildcards if in_package(one, table_of(self.name).packages))
        return f"{next(libraries, 'java.lang') if is_class else 'kotlin'}.{name}"


SYNTAX = JvmSyntax()
