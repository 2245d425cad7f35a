"""Lists of patterns match what the shell's do."""

from fnmatch import fnmatchcase
from itertools import product

from promptlint.analysis.knowledge.globs import Globs


def test_every_short_pattern_on_every_short_name():
    names = ["".join(letters) for size in range(4) for letters in product("ab", repeat=size)]
    for size in range(4):
        for pattern in map("".join, product(["a", "b", "*", "?", "[ab]", "[!a]", "["], repeat=size)):
            assert list(filter(Globs([pattern]).match, names)) == [one for one in names if fnmatchcase(one, pattern)]
