"""Takes items out of lists and puts them in, by a file's tokens: the same in every language."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from itertools import groupby

from promptlint.fixes.editor import Change, Token, Unfixable

Extent = tuple[int, int]
_DEPTHS = {**dict.fromkeys("([{", 1), **dict.fromkeys(")]}", -1)}


class Punctuation:
    def __init__(self, text: str, tokens: Sequence[Token]) -> None:
        self.text = text
        self.code = [token for token in tokens if token.kind != "comment"]
        self.comments = [token for token in tokens if token.kind == "comment"]

    def word(self, index: int) -> str:
        return self.text[self.code[index].start : self.code[index].end] if 0 <= index < len(self.code) else ""

    def index(self, offset: int) -> int:
        """That of the first token from an offset on."""
        index = bisect_left(self.code, offset, key=lambda token: token.start)
        if index and self.code[index - 1].end > offset:
            raise Unfixable("the code to change is within a string")
        return index

    def line_start(self, offset: int) -> int:
        return self.text.rfind("\n", 0, offset) + 1

    def line_end(self, offset: int) -> int:
        end = self.text.find("\n", offset)
        return len(self.text) if end < 0 else end

    def margin(self, offset: int) -> str:
        line = self.text[self.line_start(offset) : self.line_end(offset)]
        return line[: len(line) - len(line.lstrip())]

    def starts_line(self, offset: int) -> bool:
        return not self.text[self.line_start(offset) : offset].strip()

    def ends_line(self, offset: int) -> bool:
        """Whether at most a comment follows."""
        index = self.index(offset)
        return index == len(self.code) or self.code[index].start > self.line_end(offset)

    def comments_in(self, start: int, end: int) -> list[Token]:
        first, last = (bisect_left(self.comments, at, key=lambda token: token.start) for at in (start, end))
        return self.comments[first:last]

    def above(self, start: int) -> int:
        """Where the line of a statement or an item starts, with the comments right above it."""
        if not self.starts_line(start):
            raise Unfixable("its statement shares a line with another")
        first = self.line_start(start)
        for comment in reversed(self.comments_in(0, first)):
            if comment.end + 1 < first or not self.starts_line(comment.start) or not comment.start:
                break
            first = self.line_start(comment.start)
        return first

    def lines(self, start: int, end: int) -> Extent:
        """The whole lines of a statement or an item."""
        end = self.code[self.index(end)].end if self.word(self.index(end)) == ";" else end
        if not self.ends_line(end):
            raise Unfixable("its statement shares a line with another")
        return self.above(start), min(self.line_end(end) + 1, len(self.text))

    def item_at(self, start: int, end: int) -> tuple[int, Extent]:
        """Where the brackets around an expression end, and their item that holds it."""
        depth = 0
        for index in range(self.index(self.bracketed(start, end)[1]), len(self.code)):
            if (depth := depth + _DEPTHS.get(self.word(index), 0)) < 0:
                closing = self.code[index].end
                return closing, next(item for item in self.items(closing) if item[0] <= start < item[1])
        raise Unfixable("its list is written without brackets")

    def items(self, closing: int) -> list[Extent]:
        """What stands between the commas of the brackets that end at an offset: `name=value`, `(item)`."""
        last = self.index(closing) - 1
        if _DEPTHS.get(self.word(last)) != -1:
            raise Unfixable("its list is written without brackets")
        found, depth, end = [], 0, last
        for index in range(last - 1, -1, -1):
            depth += _DEPTHS.get(self.word(index), 0)
            if depth > 0 or (depth == 0 and self.word(index) == ","):
                found += [(self.code[index + 1].start, self.code[end - 1].end)] if index + 1 < end else []
                end = index
            if depth > 0:
                break
        return found[::-1]

    def bracketed(self, start: int, end: int) -> Extent:
        """An expression with the round brackets around it, but not those of a call."""
        first, behind = self.index(start), self.index(end)
        while self.word(first - 1) == "(" and self.word(behind) == ")":
            if self.word(first - 2) != "return" and (
                self.word(first - 2)[-1:].isalnum() or self.word(first - 2) in ")]"
            ):
                break
            first, behind = first - 1, behind + 1
        return self.code[first].start, self.code[behind - 1].end

    def remove(self, items: Sequence[Extent], gone: Collection[int]) -> list[Change]:
        """Takes some items of a list, or some operands of a sum, away with the marks between them."""
        changes = []
        for is_gone, group in groupby(range(len(items)), gone.__contains__):
            run = list(group)
            if is_gone:
                changes += self._remove_run(items, run[0], run[-1])
        return changes

    def _remove_run(self, items: Sequence[Extent], first: int, last: int) -> list[Change]:
        start, end = items[first][0], items[last][1]
        before, behind = self.index(start) - 1, self.index(end)
        is_last = last + 1 == len(items)
        marked_end = self.code[behind].end if not is_last or self.word(behind) == "," else end
        if self.starts_line(start) and self.ends_line(marked_end):
            is_dangling = first and marked_end == end and self.word(before) != ","
            return [Change(*self.lines(start, marked_end)), *([self._without(before)] if is_dangling else [])]
        if first and self.starts_line(self.code[before].start) and self.ends_line(end):
            return [Change(*self.lines(self.code[before].start, end))]
        if not is_last and (not first or self.starts_line(start) or not self.ends_line(marked_end)):
            return [Change(start, items[last + 1][0])]
        return [Change(items[first - 1][1], end) if first else Change(start, marked_end)]

    def _without(self, index: int) -> Change:
        return Change(self.code[index - 1].end, self.code[index].end)

    def comments_on(self, start: int, end: int) -> list[str]:
        """Those above and behind an item that has its lines to itself."""
        end = self.code[self.index(end)].end if self.word(self.index(end)) == "," else end
        if not (self.starts_line(start) and self.ends_line(end)):
            return []
        found = [*self.comments_in(self.above(start), start), *self.comments_in(end, self.line_end(end))]
        return [self.text[comment.start : comment.end] for comment in found]

    def insert(
        self, code: str, item: Extent, ahead: bool = False, is_copy: bool = False, comments: Sequence[str] = ()
    ) -> list[Change]:
        """Puts an item beside another, on a line of its own if that has one. A copy has its margin already."""
        start, end = item
        has_comma = self.word(self.index(end)) == ","
        marked_end = self.code[self.index(end)].end if has_comma else end
        margin = self.margin(start)
        code = code if is_copy else code.replace("\n", f"\n{margin}")
        if not self.starts_line(start):
            return [Change(start, start, f"{code}, ") if ahead else Change(end, end, f", {code}")]
        if ahead:
            return [Change(start, start, f"{code},\n{margin}")]
        if not self.ends_line(marked_end):
            return [Change(end, end, f",\n{margin}{code}" if not has_comma else f", {code}")]
        line_end = self.line_end(marked_end)
        line = Change(line_end, line_end, "".join(f"\n{margin}{one}" for one in (*comments, code)) + "," * has_comma)
        return [line] if has_comma else [Change(end, end, ","), line]

    def append(self, code: str, closing: int) -> list[Change]:
        """Puts an item last in the brackets that end at an offset."""
        items = self.items(closing)
        if not items:
            return [Change(closing - 1, closing - 1, code)]
        return self.insert(code, items[-1])
