"""What the IR needs to know of TypeScript and JavaScript."""

import posixpath
from collections.abc import Iterable, Mapping
from itertools import chain

from promptlint.config.tables import load_table
from promptlint.ir.language import Package
from promptlint.ir.nodes import DEFAULT_EXPORT, Module
from promptlint.languages.typescript import manifests
from promptlint.languages.typescript.lowering.context import MUTATORS
from promptlint.languages.typescript.lowering.module import lower
from promptlint.model.source import SourceFile
from promptlint.workspace.project import Project

SUFFIXES = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs")
GLOBAL = "globalThis"
_GLOBALS = frozenset(load_table("typescript")["words"]["globals"])
_DECLARATIONS = (".d.ts", ".d.mts", ".d.cts")
# A default import has no name of its own, and rules know these classes by theirs.
_DEFAULT_CLASSES = {
    "openai": "OpenAI",
    "groq-sdk": "Groq",
    "@anthropic-ai/sdk": "Anthropic",
    "@anthropic-ai/bedrock-sdk": "AnthropicBedrock",
    "@anthropic-ai/vertex-sdk": "AnthropicVertex",
}


class TypeScriptSyntax:
    name = "typescript"
    suffixes: tuple[str, ...] = SUFFIXES
    mutators: Mapping[str, str] = MUTATORS
    iterators = frozenset({"map", "flatMap", "forEach", "filter", "find", "findLast", "findIndex", "some", "every"})
    has_implicit_members = False

    def lower(self, source: SourceFile) -> Module:
        return lower(source)

    def find(self, module: str, importer: str, project: Project) -> Package | None:
        module, folder = module.partition("?")[0], posixpath.dirname(importer)
        if module in (".", "..") or module.startswith(("./", "../")):
            return _first_file([manifests.join(folder, module)], project)
        places = chain(manifests.aliased(module, folder, project), manifests.in_workspace(module, importer, project))
        return project.memo(("npm import", module, folder), lambda: _first_file(places, project))

    def child(self, package: Package, name: str, project: Project) -> Package | None:
        return None

    def outside_name(self, module: str, member: str | None) -> str:
        """`@langchain/core/messages` is `@langchain/core.messages`: the package comes first, as in Python."""
        module = module.removeprefix("node:").removeprefix("npm:")
        *scope, rest = module.split("/", 1) if module.startswith("@") else (module,)
        name = "/".join((*scope, rest.replace("/", ".")))
        if member == DEFAULT_EXPORT:
            member = _DEFAULT_CLASSES.get(module)
        return f"{name}.{member}" if member else name

    def builtin_name(self, name: str, wildcards: tuple[str, ...]) -> str | None:
        """Any other name is that of a type, which is gone when the code runs."""
        if name in (GLOBAL, "process"):
            return name
        return f"{GLOBAL}.{name}" if name in _GLOBALS or name.startswith("<") else None


SYNTAX = TypeScriptSyntax()


def _first_file(places: Iterable[str], project: Project) -> Package | None:
    for place in places:
        stem = next((place.removesuffix(end) for end in (*_DECLARATIONS, *SUFFIXES) if place.endswith(end)), place)
        # `./a.js` means `a.ts` if there is no `a.js`.
        sources = (start + suffix for start in (stem, manifests.join(place, "index")) for suffix in SUFFIXES)
        for path in chain([place], sources, [f"{place}.json"]):
            if project.exists(path) and not path.endswith(_DECLARATIONS):
                return Package(path, (path,))
    return None
