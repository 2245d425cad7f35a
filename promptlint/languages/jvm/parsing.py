"""Source text to a syntax tree, around the faults of the grammars.

The parser is given a stand-in for the text: as long, with the same lines, and in ASCII, so that its offsets count
characters. Names and strings are always read from the text itself.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import tree_sitter
from tree_sitter import Node

from promptlint.model.errors import SourceError
from promptlint.model.source import SourceFile
from promptlint.model.spans import Problem

# Kotlin's scanner looks for a blank or a `)` without minding the end of the file.
_LAST_LINES = "\n//)\n"
# The parser reads a real file a few times over at most. Recovery from errors can take quadratic time, or never end.
_CHUNK = 1024
_MOST_READINGS = 50

_NOT_ASCII = re.compile(r"[^\x01-\x7f]")
# Kotlin's grammar takes `f<T>(x)` for two comparisons.
_TYPE_ARGUMENTS = re.compile(r"(?<=\w)<[A-Z*][\w.?*, <>]{0,200}>(?=\((?!\)))")
_MANY_DOLLAR_STRING = re.compile(r'(?<!["$])(\$\$+)("""(?s:.*?)"""+|"(?:[^"\\\n]|\\.)*")')
_DOLLARS = re.compile(r"\$+")
_MODIFIERS = "open|value|data|inner|actual|expect|override|final|operator|external|init"
# Valid Kotlin that the grammar refuses. The group is replaced.
_REFUSED = (
    (re.compile(r"\b(?:class|object|interface)\b[^{\n]*\{[^\n]*[^\s{;]( )\}[ )]*$", re.M), ";"),  # a body in one line
    (re.compile(r"^ *(?:is [\w.<>*]+|else)( if [^\n]*?) ->", re.M), " "),  # a guard in `when`
    (re.compile(r"(?::|<) *(@\w+) \("), " "),  # an annotation on a function type in brackets
    (re.compile(rf"(?:^|\{{)[ \t]*({_MODIFIERS})(?:\(| = )", re.M), "x"),  # a statement that starts with such a name
    (re.compile(r"^ *(@\w+) [gs]et\(", re.M), " "),  # an annotation on a second accessor
    (re.compile(r"^ *(context\([^\n]*\))$", re.M), " "),
    (re.compile(r"\)(: [\w.<>?, ]+) ->"), " "),  # the type of a lambda's destructured parameter
)
_ANNOTATED_VARARGS = re.compile(r"@\w+ *(?=\.\.\.)")  # valid Java that its grammar refuses
_FUNCTION_STARTS = {
    "Kotlin": re.compile(r"^([ \t]*)(?:[@\w]+ )*fun (?!interface)", re.M),
    "Java": re.compile(
        r"^([ \t]+)(?!(?:return|new|else|throw|if|for|while|switch|catch|try|synchronized)\b)"
        r"(?:(?!record )[\w<>\[\].,?@]+ +){1,12}\w+ *\(",
        re.M,
    ),
}
_NEXT_MEMBER = r"(?=@|/\*|init\b|[\w<][^\n=(]* \w)"


class Parsed(NamedTuple):
    root: Node
    problems: tuple[Problem, ...]


def is_kotlin(path: str) -> bool:
    return not path.endswith(".java")


def parse(source: SourceFile) -> Parsed:
    """A function with a syntax error is left out. Raises `SourceError` if the parser does not come to an end."""
    language = "Kotlin" if is_kotlin(source.path) else "Java"
    text = _NOT_ASCII.sub("x", source.text)
    if language == "Kotlin":
        text = _TYPE_ARGUMENTS.sub(lambda found: " " * len(found[0]), text)
        if '$$"' in text:
            text = _MANY_DOLLAR_STRING.sub(_with_single_dollars, text)
    root = _tree(text, language)
    if language == "Kotlin" and (root is None or root.has_error):
        text = _mended(text)
        root = _tree(text, language)
    elif root is None or root.has_error:
        text = _ANNOTATED_VARARGS.sub(lambda found: " " * len(found[0]), text)
        root = _tree(text, language)
    lines: list[int] = []
    if root is None or root.has_error:
        text, lines = _without_broken_functions(text, language)
        root = _tree(text, language) if lines else root
    if root is None:
        raise SourceError(source.path, 1, f"cannot read it as {language}: the parser does not come to an end")
    if root.has_error:
        lines.append(min(_error_line(root), source.text.count("\n") + 1))
    message = f"cannot read it as {language}: the declaration around this line is left out, for its syntax"
    return Parsed(root, tuple(Problem(source.path, line, message, fatal=False) for line in sorted(set(lines))))


@cache
def _grammar(language: str) -> tree_sitter.Language:
    if language == "Java":
        import tree_sitter_java

        return tree_sitter.Language(tree_sitter_java.language())
    import tree_sitter_kotlin

    return tree_sitter.Language(tree_sitter_kotlin.language())


def _tree(text: str, language: str) -> Node | None:
    """None if the parser asks for more text than any real file needs. It is then told that the file has ended."""
    data = (text + _LAST_LINES).encode()
    chunks_left = _MOST_READINGS * (len(data) // _CHUNK + 20)
    end = len(data)

    def read(offset: int, _point: object) -> bytes:
        nonlocal chunks_left, end
        chunks_left -= 1
        if chunks_left == 0:
            end = offset + len(_LAST_LINES)
        if chunks_left > 0:
            return data[offset : offset + _CHUNK]
        return _LAST_LINES.encode()[max(offset - end, -len(_LAST_LINES)) :] if offset < end else b""

    root = tree_sitter.Parser(_grammar(language)).parse(read).root_node
    return root if chunks_left > 0 else None


def _with_single_dollars(string: re.Match[str]) -> str:
    """`$$"$a $$b"` as `  "_a _$b"`."""
    needed = len(string[1])
    inside = _DOLLARS.sub(lambda run: "_" * (len(run[0]) - 1) + ("$" if len(run[0]) >= needed else "_"), string[2])
    return " " * needed + inside


def _mended(text: str) -> str:
    characters = list(text)
    for pattern, filler in _REFUSED:
        for found in pattern.finditer(text):
            characters[found.start(1) : found.end(1)] = filler * len(found[1])
    return "".join(characters)


def _without_broken_functions(text: str, language: str) -> tuple[str, list[int]]:
    """An error can swallow all that follows it, so each function is tried by itself. Also gives the errors' lines."""
    kept, lines, done = [], [], 0
    for start, end in _functions(text, language):
        root = _tree(f"class C {{\n{text[start:end]}\n}}", language)
        if root is None or root.has_error:
            inside = min(_error_line(root) - 2, text.count("\n", start, end - 1)) if root else 0
            lines.append(text.count("\n", 0, start) + 1 + max(inside, 0))
            kept += [text[done:start], re.sub(r"[^\n]", " ", text[start:end])]
            done = end
    return "".join([*kept, text[done:]]), lines


def _functions(text: str, language: str) -> Iterator[tuple[int, int]]:
    """Where the outermost functions stand, going by indentation, since their brackets may not match."""
    position = 0
    while start := _FUNCTION_STARTS[language].search(text, position):
        indent = start[1]
        less = f"|^[ \\t]{{0,{len(indent) - 1}}}(?=\\}})" if indent else ""
        end = re.compile(rf"^{indent}(?:\}}[ \t]*$|{_NEXT_MEMBER}){less}", re.M).search(text, start.end())
        position = len(text) if end is None else end.end() if end[0].strip() else end.start()
        yield start.start(), position


def _error_line(node: Node) -> int:
    while child := next((child for child in node.children if child.has_error), None):
        node = child
    return node.start_point[0] + 1
