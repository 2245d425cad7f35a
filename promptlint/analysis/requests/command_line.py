"""The defaults that a file gives its command-line options."""

from collections.abc import Iterator

from promptlint.analysis.knowledge.knowledge import Knowledge
from promptlint.ir import nodes, shapes
from promptlint.ir.scopes import File


def defaults(file: File, knowledge: Knowledge) -> Iterator[tuple[str, nodes.Expression]]:
    """Of `add_argument("--model", default=...)` and the like, by the name that the code reads the option by."""
    for call in file.keys.get("default", ()):
        if isinstance(call, nodes.Call) and shapes.last_name(call) in knowledge.words["option-calls"]:
            entries = shapes.entries_of(call)
            names = [text for one in (*call.positional, entries.get("dest")) if (text := shapes.text_of(one))]
            if names and "default" in entries:
                name = next((one for one in names if one[0] != "-"), max(names, key=len))
                yield name.lstrip("-").replace("-", "_"), entries["default"]
