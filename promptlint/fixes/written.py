"""A piece of text as its file spells it: each character and each value, with its place."""

import ast
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from promptlint.fixes.code import Site, is_string
from promptlint.fixes.patch import Patch, next_token
from promptlint.fixes.prose import STEADY
from promptlint.fixes.snippets import Piece, Value, parse
from promptlint.formats import quoting
from promptlint.model.source import SourceFile


class Atom(NamedTuple):
    piece: Piece  # one character, or a value
    start: int
    end: int
    term: int = 0  # the literal or the operand that it is in

    @property
    def is_space(self) -> bool:
        return isinstance(self.piece, str) and self.piece.isspace()


class Term(NamedTuple):
    """One literal, or an operand of `+` that is no literal."""

    start: int
    end: int
    prefix: str = ""
    quote: str = ""


class Written(NamedTuple):
    source: SourceFile
    atoms: list[Atom]
    terms: Sequence[Term] = ()
    root: Site | None = None  # None for a whole file

    def pieces(self, start: int, end: int) -> list[Piece]:
        pieces: list[Piece] = []
        for is_text, run in groupby((atom.piece for atom in self.atoms[start:end]), lambda p: isinstance(p, str)):
            group = list(run)
            pieces += ["".join(map(str, group))] if is_text else group
        return pieces

    def outline(self) -> str:
        """A character for each atom."""
        return "".join(atom.piece if isinstance(atom.piece, str) else STEADY for atom in self.atoms)

    def remove(self, gone: set[int], patch: Patch, simplify: bool = True) -> None:
        """Delete some atoms, with the literals and operands that they leave empty. At least one atom must stay."""
        left = [atom.piece for index, atom in enumerate(self.atoms) if index not in gone]
        if simplify and self.root and len(self.terms) == 1 and (name := _lone_constant(left)):
            patch.replace(self.root, name)
            return
        kept = {atom.term for index, atom in enumerate(self.atoms) if index not in gone}
        for index in sorted(gone):
            if (atom := self.atoms[index]).term in kept:
                patch.change(self.source, atom.start, atom.end)
        for number, term in enumerate(self.terms):
            own = [(index, atom) for index, atom in enumerate(self.atoms) if atom.term == number]
            if number not in kept:
                self._remove_term(number, kept, patch)
            elif "f" in term.prefix.lower() and any(index in gone for index, _ in own):
                self._drop_prefix(term, [atom for index, atom in own if index not in gone], patch)
        for ahead, behind in pairwise(sorted(kept)):
            if behind > ahead + 1:
                self._join(self.terms[ahead], self.terms[behind], patch)

    def split(self, at: int) -> list[str]:
        """Code for the text ahead of an atom, and code for the rest."""
        assert self.root
        before, atom, text = self.atoms[at - 1], self.atoms[at], self.source.text
        term = self.terms[atom.term]
        if before.term != atom.term:
            halves = [text[self.root.start : self.terms[before.term].end], text[term.start : self.root.end]]
        else:
            opening = term.prefix + term.quote
            halves = [text[self.root.start : atom.start] + term.quote, opening + text[atom.start : self.root.end]]
        return [_plainest(half) for half in halves]

    def _remove_term(self, number: int, kept: set[int], patch: Patch) -> None:
        """The joint on one side goes with it. A `+` stays where one of the neighbours needs it."""
        term, text = self.terms[number], self.source.text
        ahead = (self.terms[number - 1].end, term.start) if number else None
        behind = (term.end, self.terms[number + 1].start) if number + 1 < len(self.terms) else None
        if not any(other > number for other in kept):
            behind = None
        elif not any(other < number for other in kept):
            ahead = None
        joints = [joint for joint in (behind, ahead) if joint]
        start, end = min(joints, key=lambda j: ("#" in text[slice(*j)], "+" in text[slice(*j)]))
        comments = "".join(line[line.index("#") :] + "\n" for line in text[start:end].split("\n") if "#" in line)
        indent = text[text.rfind("\n", 0, end) + 1 : end].partition("+")[0]
        patch.change(self.source, min(start, term.start), max(end, term.end), comments and comments + indent)

    def _join(self, ahead: Term, behind: Term, patch: Patch) -> None:
        """Two plain literals that come to stand side by side on a line become one."""
        is_plain = len(ahead.quote) == 1 and ahead.quote == behind.quote and not ahead.prefix + behind.prefix
        if is_plain and "\n" not in self.source.text[ahead.end : behind.start]:
            patch.change(self.source, ahead.end - 1, behind.start + 1)

    def _drop_prefix(self, term: Term, left: list[Atom], patch: Patch) -> None:
        """An f-string that has lost its last field becomes a plain string."""
        if all(isinstance(atom.piece, str) for atom in left):
            start = term.start + term.prefix.lower().index("f")
            patch.change(self.source, start, start + 1)
            for atom in left:
                if self.source.text[atom.start : atom.end] in ("{{", "}}"):
                    patch.change(self.source, atom.start, atom.start + 1)


def whole_sum(site: Site) -> Site:
    """The chain of `+` that an operand is in."""
    while _is_sum(site.parent.node) and not ((_is_sum(site.node) or is_string(site.node)) and _in_brackets(site)):
        site = site.parent
    return site


def of_expression(root: Site) -> Written:
    atoms: list[Atom] = []
    terms: list[Term] = []
    text = root.code.text
    for operand in _operands(root):
        if not is_string(operand.node) or (operand != root and _in_brackets(operand)):
            start, end = _with_brackets(operand) if operand != root else (operand.start, operand.end)
            atoms.append(Atom(Value(operand.text, is_text=True), start, end, len(terms)))
            terms.append(Term(start, end))
            continue
        position = operand.start
        while position < operand.end:
            position = next_token(text, position)
            opening = quoting.OPENING.match(text, position)
            assert opening
            pieces, position = quoting.literal(text, opening)
            atoms += [atom._replace(term=len(terms)) for piece in pieces for atom in _atoms(text, piece)]
            terms.append(Term(opening.start(), position, opening["prefix"] or "", opening["quote"]))
    return Written(root.code.source, atoms, terms, root)


def of_file(source: SourceFile) -> Written:
    return Written(source, [Atom(character, at, at + 1) for at, character in enumerate(source.text)])


def _lone_constant(pieces: Sequence[Piece]) -> str:
    """The name in `f"{RULES}"`, which needs no f-string."""
    match pieces:
        case [Value(code=code, style="")] if code.rpartition(".")[2].isupper() and code.replace(".", "").isidentifier():
            return code
    return ""


def _plainest(code: str) -> str:
    match parse(code):
        case ast.JoinedStr(values=[ast.FormattedValue(value=ast.Name(id=name), conversion=-1, format_spec=None)]):
            return _lone_constant([Value(name)]) or code
        case ast.JoinedStr(values=[ast.Constant()]) if code[0] == "f" and "{" not in code and "}" not in code:
            return code[1:]
    return code


def _atoms(text: str, piece: quoting.Piece) -> Iterator[Atom]:
    spelled = text[piece.start : piece.end]
    if isinstance(piece, quoting.Braces):
        style = text[piece.expression_end : piece.end - 1].strip()
        if style.startswith("="):
            style = style[1:].strip() or "!r"
        yield Atom(Value(text[piece.start + 1 : piece.expression_end].strip(), style), piece.start, piece.end)
    elif piece.length == len(spelled):
        yield from (Atom(character, at, at + 1) for at, character in enumerate(spelled, piece.start))
    else:
        yield Atom(spelled[0] if spelled[0] in "{}" else ast.literal_eval(f'"{spelled}"'), piece.start, piece.end)


def _operands(root: Site) -> list[Site]:
    operands, pending = [], [root]
    while pending:
        site = pending.pop()
        if isinstance(site.node, ast.BinOp) and _is_sum(site.node) and (site == root or not _in_brackets(site)):
            pending += [site.to(site.node.right), site.to(site.node.left)]
        else:
            operands.append(site)
    return operands


def _is_sum(node: ast.AST) -> bool:
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add)


def _with_brackets(operand: Site) -> tuple[int, int]:
    text, start, end = operand.code.text, operand.start, operand.end
    while (ahead := text[operand.parent.start : start].rstrip()).endswith("("):
        behind = next_token(text, end)
        if text[behind] != ")":
            break
        start, end = operand.parent.start + len(ahead) - 1, behind + 1
    return start, end


def _in_brackets(operand: Site) -> bool:
    return _with_brackets(operand)[0] != operand.start
