"""`package.json` and `tsconfig.json`, which say where an import that is not relative leads."""

import posixpath
from collections.abc import Iterator
from typing import Any

from tree_sitter import Node

from promptlint.languages.typescript.literals import decoded
from promptlint.languages.typescript.parsing import Tree, children, part
from promptlint.model.errors import SourceError
from promptlint.model.source import SourceFile
from promptlint.workspace.project import Project

Json = dict[str, Any]
_CONFIGS = ("tsconfig.json", "jsconfig.json")


def aliased(module: str, folder: str, project: Project) -> Iterator[str]:
    """The paths that `paths`, `baseUrl` and a package's `imports` give for an import in a folder."""
    for above in _upwards(folder):
        if module.startswith("#"):
            imports = _table(_read(join(above, "package.json"), project), "imports")
            yield from (join(above, target) for target in _targets(imports, module))
        for name in _CONFIGS:
            if project.exists(path := join(above, name)):
                for config in (path, *_referenced(path, project)):
                    base, paths_folder, paths = _options(config, project)
                    yield from (join(base or paths_folder, target) for target in _targets(paths, module))
                    if base:
                        yield join(base, module)


def in_workspace(module: str, importer: str, project: Project) -> Iterator[str]:
    """The paths that an import may mean, if it names a package of this project."""
    parts = module.split("/")
    length = 2 if module.startswith("@") else 1
    folders = _packages(project).get("/".join(parts[:length]))
    if not folders:
        return
    folder = max(folders, key=lambda each: len(posixpath.commonprefix([each, importer])))
    rest, manifest = "/".join(parts[length:]), _read(join(folder, "package.json"), project)
    exports = manifest.get("exports")
    if not (isinstance(exports, dict) and any(key.startswith(".") for key in exports)):
        exports = {".": exports}
    targets = list(_targets(exports, f"./{rest}" if rest else "."))
    if not rest:
        targets += _strings([manifest.get(key) for key in ("source", "module", "main", "types")])
    for target in (*targets, rest, f"src/{rest}"):
        yield join(folder, target)
        # A manifest names build output, which is not there: `dist/esm/a.js` is made from `src/a.ts`.
        steps = posixpath.normpath(target).split("/")
        for start in range(1, len(steps)):
            yield from (join(folder, source, *steps[start:]) for source in ("src", ""))


def join(*parts: str) -> str:
    return posixpath.normpath(posixpath.join(*parts))


def _upwards(folder: str) -> Iterator[str]:
    while folder:
        yield folder
        folder = posixpath.dirname(folder)
    yield ""


def _targets(table: Json, name: str) -> Iterator[str]:
    """What a table of patterns with one `*` gives for a name; the most exact pattern first."""
    yield from _strings(table.get(name))
    for pattern in sorted((key for key in table if "*" in key), key=lambda key: -key.index("*")):
        before, _, after = pattern.partition("*")
        if name.startswith(before) and name.endswith(after):
            middle = name[len(before) : len(name) - len(after)]
            yield from (target.replace("*", middle) for target in _strings(table[pattern]))


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _options(path: str, project: Project, seen: tuple[str, ...] = ()) -> tuple[str, str, Json]:
    """A configuration's `baseUrl`, and its `paths` with the folder that they are written in."""
    config, folder = _read(path, project), posixpath.dirname(path)
    base, paths_folder, paths = "", folder, Json()
    for name in _strings(config.get("extends")):
        places = [join(folder, name)] if name.startswith(".") else in_workspace(name, path, project)
        parent = next((each for place in places for each in (place, f"{place}.json") if project.exists(each)), None)
        if parent and parent not in seen:
            inherited = _options(parent, project, (*seen, path))
            base = inherited[0] or base
            paths_folder, paths = inherited[1:] if inherited[2] else (paths_folder, paths)
    options = _table(config, "compilerOptions")
    if isinstance(options.get("baseUrl"), str):
        base = join(folder, options["baseUrl"])
    return (base, folder, _table(options, "paths")) if "paths" in options else (base, paths_folder, paths)


def _referenced(path: str, project: Project) -> list[str]:
    """The configurations that one is split into, such as `tsconfig.app.json`."""
    folder = posixpath.dirname(path)
    names = _strings(_read(path, project).get("references"))
    return [join(folder, name) for name in names if name.endswith(".json")]


def _packages(project: Project) -> dict[str, list[str]]:
    def collect() -> dict[str, list[str]]:
        folders: dict[str, list[str]] = {}
        for path in project.named("package.json"):
            if isinstance(name := _read(path, project).get("name"), str):
                folders.setdefault(name, []).append(posixpath.dirname(path))
        return folders

    return project.memo("npm packages", collect)


def _table(data: Json, key: str) -> Json:
    value = data.get(key)
    return value if isinstance(value, dict) else {}


def _read(path: str, project: Project) -> Json:
    """These files may hold comments and trailing commas, so they are parsed as an object literal."""

    def read() -> Json:
        try:
            tree = Tree(SourceFile("manifest.ts", f"({project.source(path).text}\n)"))
            data = _data(tree, tree.root)
        except (SourceError, RecursionError):
            return {}
        return data if isinstance(data, dict) else {}

    return project.memo(("manifest", path), read) if project.exists(path) else {}


def _data(tree: Tree, node: Node) -> Any:
    inner = children(node)
    match node.type:
        case "string":
            return decoded(tree.source, node.start_byte + 1, node.end_byte - 1).text
        case "array":
            return [_data(tree, item) for item in inner]
        case "object":
            pairs = [pair for pair in inner if pair.type == "pair"]
            return {str(_data(tree, part(pair, "key"))): _data(tree, part(pair, "value")) for pair in pairs}
    return _data(tree, inner[0]) if inner else None
