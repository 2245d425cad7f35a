"""What a passage of a Jinja template depends on. Its tags are values whose code is their own text."""

import posixpath
import re
from collections.abc import Sequence

from promptlint.fixes.code import Unfixable
from promptlint.fixes.snippets import Piece, Value
from promptlint.fixes.written import Atom
from promptlint.workspace.project import Project

_BLOCKS = ("if", "for", "macro", "with", "block", "call", "filter", "raw")
_OPENING = r"\{%[-+]?\s*"
_LINK = re.compile(rf"{_OPENING}(?:include|extends|import|from)\b([^%]*)")
_WORD = re.compile(r"""(?<![\w.|'"])(?<!\| )[A-Za-z_]\w*""")
_MAX_DEPTH = 5


def tags(pieces: Sequence[Piece]) -> list[str]:
    return re.findall(rf"{_OPENING}(\w+)", _code(pieces))


def variables(pieces: Sequence[Piece]) -> list[str]:
    """The words that may be variables."""
    return list(dict.fromkeys(_WORD.findall(re.sub(r"(?s)\{#.*?#\}", "", _code(pieces)))))


def is_balanced(pieces: Sequence[Piece]) -> bool:
    found = tags(pieces)
    return all(found.count(tag) == found.count(f"end{tag}") for tag in _BLOCKS)


def check_detached(ahead: Sequence[Piece], passage: Sequence[Piece]) -> None:
    """Refuses if a passage depends on a block around it, or on a variable that the template sets."""
    if not is_balanced(ahead) or not is_balanced(passage):
        raise Unfixable("it is inside a block of the template")
    if set(tags(passage)) - {"if", "elif", "else", "endif", "for", "endfor"}:
        raise Unfixable("its line holds other parts of the template")
    assigned = " ".join(re.findall(rf"{_OPENING}(?:set|macro|import|from)\b([^=%]*)", _code(ahead)))
    if set(variables(passage)) & set(re.findall(r"\w+", assigned)):
        raise Unfixable("the template computes the value itself")


def with_condition(atoms: Sequence[Atom], start: int, end: int) -> tuple[int, int]:
    """Some atoms, with the `if` around them if it holds nothing else."""
    before = next((at for at in range(start - 1, -1, -1) if not atoms[at].is_space), None)
    after = next((at for at in range(end, len(atoms)) if not atoms[at].is_space), None)
    if before is not None and after is not None and tags([atoms[before].piece, atoms[after].piece]) == ["if", "endif"]:
        return before, after + 1
    return start, end


def linked_text(project: Project, text: str, depth: int = 0) -> str:
    """The templates that a template draws on. They see its variables too."""
    linked = ""
    for target in _LINK.findall(text):
        named = re.match(r"""\s*["']([^"']+)["']\s*($|-|as |import |ignore |with)""", target)
        if not named or depth > _MAX_DEPTH:
            raise Unfixable("the template draws on others that are picked when it runs")
        for path in project.named(posixpath.basename(named[1])):
            own = project.source(path).text
            linked += own + linked_text(project, own, depth + 1)
    return linked


def links_to(text: str, name: str) -> bool:
    return any(name in target for target in _LINK.findall(text))


def _code(pieces: Sequence[Piece]) -> str:
    return " ".join(piece.code for piece in pieces if isinstance(piece, Value))
