"""A fix that is planned, but not yet proved."""

from collections.abc import Callable
from typing import Literal, NamedTuple


class Draft(NamedTuple):
    aim: Literal["move", "mark", "sort"]
    title: str
    texts: dict[str, str]  # of each file that it changes
    safety: Literal["safe", "unsafe"] = "unsafe"
    replaced: str = ""  # the label of a value that it takes out, and writes anew where no layout shows it
    only_reorders: bool = False  # whole sections of one template change places
    is_at_call: bool = False  # it only adds markers to what the provider's call is given


# One way to cure a finding. It raises `Unfixable` if it does not apply.
Attempt = Callable[[], Draft]
