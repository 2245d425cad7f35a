"""Groups the fixes that were applied in memory by the files that they share."""

from collections.abc import Iterable
from typing import NamedTuple

from promptlint.fixes.rounds import Applied
from promptlint.model.findings import Finding


class ChangeSet(NamedTuple):
    """Fixes that stand or fall together, since each builds on a file that another has changed."""

    findings: list[Finding]
    before: dict[str, str]
    after: dict[str, str]


def change_sets(applied: Iterable[Applied]) -> list[ChangeSet]:
    sets: list[ChangeSet] = []
    for finding, before, after in applied:
        joined = ChangeSet([finding], before, after)
        for earlier in [one for one in sets if one.before.keys() & before.keys()]:
            sets.remove(earlier)
            joined = ChangeSet(
                earlier.findings + joined.findings, joined.before | earlier.before, earlier.after | joined.after
            )
        sets.append(joined)
    return sorted(sets, key=lambda one: min(one.before))
