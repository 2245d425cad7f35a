"""Changes to a project's Python files that alter no request. Each takes the texts by path, and a seeded generator."""

import ast
import io
import re
import tokenize
from collections import Counter
from itertools import groupby, pairwise

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_REMARKS = ("Caching", "cache_control", "datetime.now()", "role: system", "cache_read_input_tokens", "import openai")
# Where no call to a model is in sight, such a name is all that marks a prompt.
_MEANINGFUL = re.compile("prompt|system|instruction|message|^__", re.I)


def reprinted(files, rng):
    """Other quotes, brackets and line breaks, and no comments."""
    return {path: ast.unparse(ast.parse(text)) + "\n" for path, text in files.items()}


def respaced(files, rng):
    """`n+=1`, `system = text`, `client . create (`, and line breaks within brackets."""

    def gaps(text):
        depth = 0
        for before, after in pairwise(_tokens(text)):
            is_operator = before.type == tokenize.OP
            depth += is_operator and (before.string in "([{") - (before.string in ")]}")
            if not before.string.strip() or not after.string.strip() or before.end[0] != after.start[0]:
                continue
            beside_number = tokenize.NUMBER in (before.type, after.type)
            if is_operator != (after.type == tokenize.OP) and not beside_number and rng.random() < 0.5:
                yield before.end, after.start, rng.choice(["", " ", "\n  " if depth else " "])

    return {path: _edited(text, gaps(text)) for path, text in files.items()}


def commented(files, rng):
    """Comments that name the project's functions, and what a linter of prompts might look for."""
    names = sorted(_function_names(files)) or ["main"]

    def comments(text):
        for token in _tokens(text):
            if token.type in (tokenize.NEWLINE, tokenize.NL) and token.string and rng.random() < 0.3:
                yield token.start, token.start, f"  # {rng.choice(_REMARKS)}\n# {rng.choice(names)}(system=now)"

    return {path: _edited(text, comments(text)) for path, text in files.items()}


def renamed(files, rng):
    """Functions get names that say nothing, if their own are used for nothing else."""
    defined, other_uses = Counter[str](), set[str]()
    for path, text in files.items():
        tree = ast.parse(text)
        defined.update(node.name for node in tree.body if isinstance(node, _FUNCTIONS) and not node.decorator_list)
        other_uses.update(re.findall(r"\w+", path), *map(_other_uses, ast.walk(tree)))
    plain = [name for name, count in defined.items() if count == 1 and name not in other_uses]
    plain = [name for name in plain if not _MEANINGFUL.search(name)]
    rng.shuffle(plain)
    names = {name: f"{'_' * name.startswith('_')}step{number}" for number, name in enumerate(plain)}

    def rename(text):
        tree = ast.parse(text)
        for node in ast.walk(tree):
            for field in ("id", "name"):
                if (name := getattr(node, field, None)) in names:
                    setattr(node, field, names[name])
        return ast.unparse(tree) + "\n"

    return {path: rename(text) for path, text in files.items()}


def reordered(files, rng):
    """Neighbouring functions and methods change places, and so do the callers among them."""

    def shuffle(text):
        tree = ast.parse(text)
        for scope in ast.walk(tree):
            if isinstance(scope, ast.Module | ast.ClassDef):
                names = Counter(node.name for node in scope.body if isinstance(node, _FUNCTIONS))
                runs = groupby(scope.body, lambda node, names=names: _may_move(node, names))
                runs = [(may_move, list(run)) for may_move, run in runs]
                scope.body = [node for free, run in runs for node in (rng.sample(run, len(run)) if free else run)]
        return ast.unparse(tree) + "\n"

    return {path: shuffle(text) for path, text in files.items()}


def crowded(files, rng):
    """A hundred files that nothing imports, whose functions have the project's names and pass a clock around."""
    names = sorted(name for name in _function_names(files) if not _MEANINGFUL.search(name)) or ["main"]
    added = {"aardvark/__init__.py": ""}
    for number in range(100):
        name = rng.choice(names)
        added[f"aardvark/chore{number}.py"] = (
            f"import time\n\n\ndef {name}(*parts):\n    print(*parts)\n\n\n"
            f"def tick{number}():\n    {name}(f'It is {{time.time()}}')  # as in {rng.choice(names)}\n"
        )
    return files | added


CHANGES = {change.__name__: change for change in (reprinted, respaced, commented, renamed, reordered, crowded)}


def _tokens(text):
    """Without those inside an f-string, which Python 3.12 and later give one by one."""
    depth = 0
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        kind = tokenize.tok_name[token.type]
        depth -= kind.endswith("STRING_END")
        if not depth:
            yield token._replace(string="") if kind.endswith(("STRING_START", "STRING_END")) else token
        depth += kind.endswith("STRING_START")


def _edited(text, edits):
    """Each edit replaces a stretch of one line."""
    lines = text.split("\n")
    for (line, start), (_, end), new in reversed(list(edits)):
        lines[line - 1] = lines[line - 1][:start] + new + lines[line - 1][end:]
    return "\n".join(lines)


def _function_names(files):
    return {name for text in files.values() for name in re.findall(r"(?m)^\s*(?:async )?def (\w+)\(", text)}


def _other_uses(node):
    match node:
        case ast.Constant(value=str(name)) | ast.Attribute(attr=name) | ast.arg(arg=name) | ast.keyword(arg=name):
            return [name]
        case ast.Name(id=name, ctx=ast.Store()):
            return [name]
        case ast.ClassDef():
            return [node.name, *(member.name for member in node.body if isinstance(member, _FUNCTIONS))]
        case ast.Import() | ast.ImportFrom():
            return [alias.asname or alias.name for alias in node.names if alias.asname or isinstance(node, ast.Import)]
    return []


def _may_move(node, neighbours):
    """Not if its name is bound twice, or its head may use a neighbour as it is defined."""
    if not isinstance(node, _FUNCTIONS) or neighbours[node.name] > 1:
        return False
    head = (part for top in (*node.decorator_list, node.args) for part in ast.walk(top))
    return not any(isinstance(part, ast.Name) and part.id in neighbours for part in head)
