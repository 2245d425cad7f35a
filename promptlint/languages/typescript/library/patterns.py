"""Regular expressions. A project's own pattern is never run: one that cannot backtrack is derived from it."""

import re
import warnings
from dataclasses import dataclass

from promptlint.analysis.values.types import Modelled

_LONGEST = 200  # characters
_MOST_GROUPS = 4
_TOKEN = re.compile(
    r"""(?P<named>\(\?<(?=\w)) | (?P<open>\((?:\?(?:[:=!]|<[=!]))?) | (?P<set>\[(?:\\.|[^\]\\])+\])
    | (?P<repeat>[*+?] | \{(?P<least>\d{1,3})(?P<comma>,(?P<most>\d{0,3}))?\})(?P<lazy>\?)? | \\?.""",
    re.VERBOSE | re.DOTALL,
)
_LONGEST_RUN = 2_000  # characters that one `*` or `+` matches
_ANYTHING = (".", r"[\s\S]")


@dataclass(eq=False, slots=True)
class RegExp(Modelled):
    source: str | None  # None if it is not known
    flags: str = ""

    @property
    def is_anchored(self) -> bool:
        return bool(re.search(r"(?<![\\\[])\^|(?<!\\)\$(?!\{)", self.source or ""))

    def compiled(self) -> re.Pattern[str] | None:
        """Repeats give nothing back, but for one that may be lazy. None if the pattern needs more than that."""
        if not self.source or len(self.source) > _LONGEST:
            return None
        pieces: list[str] = []
        groups = lazy = 0
        for token in _TOKEN.finditer(self.source):
            if token["repeat"]:
                is_lazy = bool(token["lazy"]) or (bool(pieces) and pieces[-1] in _ANYTHING and token["repeat"] != "?")
                if not pieces or (pieces[-1] == ")" and token["repeat"] != "?") or (lazy := lazy + is_lazy) > 1:
                    return None
                pieces.append(_bounds(token) + ("?" if is_lazy else "+"))
            elif re.fullmatch(r"\\[1-9kpPc]", token[0]):
                return None
            else:
                groups += bool(token["named"] or token["open"]) or token[0] == "|"
                pieces.append("(?P<" if token["named"] else re.escape(token[0]) if token[0] in "{}" else token[0])
        flags = sum(
            (flag for letter, flag in zip("ims", (re.I, re.M, re.S), strict=True) if letter in self.flags), re.A
        )
        try:
            with warnings.catch_warnings(action="ignore"):
                return re.compile("".join(pieces), flags) if groups <= _MOST_GROUPS else None
        except re.error:
            return None


def _bounds(token: re.Match[str]) -> str:
    if token["least"]:
        return f"{{{token['least']},{(token['most'] or _LONGEST_RUN) if token['comma'] else token['least']}}}"
    return "?" if token["repeat"] == "?" else f"{{{int(token['repeat'] == '+')},{_LONGEST_RUN}}}"
