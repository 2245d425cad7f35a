"""Which Python files hold which identifiers."""

from collections import defaultdict
from collections.abc import Mapping

_WORD_BYTES = bytes(byte if byte > 127 or byte == ord("_") or chr(byte).isalnum() else 32 for byte in range(256))
_SCANS = 150


def words_of(text: str) -> bytes:
    """Each distinct word, with a space on both sides."""
    return b" %b " % b" ".join(set(text.encode(errors="replace").translate(_WORD_BYTES).split()))


def difference(old: bytes, new: bytes) -> list[str]:
    return [word.decode() for word in set(old.split()).symmetric_difference(new.split())]


class WordIndex:
    """It searches each file's words in turn, until that has cost as much as an index by word would."""

    def __init__(self, by_file: Mapping[str, bytes]) -> None:
        self.by_file = by_file
        self._answers: dict[str, list[str]] = {}
        self._by_word: dict[bytes, list[str]] = defaultdict(list)

    def files_with(self, word: str) -> list[str]:
        if word not in self._answers:
            self._answers[word] = self._search(word.encode(errors="replace"))
        return self._answers[word]

    def invert(self) -> None:
        for path, words in () if self._by_word else self.by_file.items():
            for word in words.split():
                self._by_word[word].append(path)

    def _search(self, word: bytes) -> list[str]:
        if len(self._answers) >= _SCANS:
            self.invert()
        if self._by_word:
            return self._by_word.get(word, [])
        spaced = b" %b " % word
        return [] if b" " in word else [path for path, words in self.by_file.items() if spaced in words]
