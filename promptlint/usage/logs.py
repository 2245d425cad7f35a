"""Streams the requests in usage logs, and keeps account of what could not be used."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from promptlint.config.settings import Settings
from promptlint.reports.terminal import clip, plural
from promptlint.usage.fields import flatten
from promptlint.usage.files import Files
from promptlint.usage.plans import plan_for
from promptlint.usage.records import Record, read_record, unread_counts
from promptlint.usage.shapes import shapes
from promptlint.usage.streams import joined

_KEPT_PLANS = 256
_MAX_UNREAD = 20


@dataclass(slots=True)
class Unread:
    """A field that was passed over, where it was first seen."""

    path: str
    line: int
    value: str
    lines: int = 0


class Logs:
    """Each record gets the values of `labels`. Raises `ConfigError` for a bad row of `usage-shapes`."""

    def __init__(self, settings: Settings, labels: Sequence[str]) -> None:
        self.files = Files("each needs a model and counts of tokens, in a shape that promptlint knows or is told")
        self.unread_counts: dict[str, Unread] = {}
        self.unread_times: dict[str, Unread] = {}
        self.passed_over = 0  # lines that are no request of their own
        self._labels = labels
        self._model = settings.model
        self._plan = lru_cache(_KEPT_PLANS)(partial(plan_for, shapes=shapes(settings.usage_shapes), labels=labels))

    @property
    def failed(self) -> bool:
        return self.files.failed

    def records(self, paths: Iterable[Path]) -> Iterator[Record]:
        for path in dict.fromkeys(paths):
            name = path.as_posix()
            for record in joined(self.files.read(path, partial(self._record, name))):
                if record.ends_stream and not record.tokens.prompt:
                    self.files.skip(name, record.line, "it ends a stream whose start is not in the log")
                else:
                    yield record

    def messages(self) -> Iterator[str]:
        yield from self.files.messages()
        for name, seen in self.unread_counts.items():
            yield (
                f"{seen.path}:{seen.line}: warning: `{clip(name, 100)}` ({seen.value}) speaks of the cache, but is not "
                f"read, on {plural(seen.lines, 'line')}. A row under `usage-shapes` in the configuration can read it"
            )
        for name, seen in self.unread_times.items():
            yield (
                f"{seen.path}:{seen.line}: warning: `{clip(name, 100)}` ({seen.value}) is not read as a time, on "
                f"{plural(seen.lines, 'line')}. Write it in ISO 8601, as 2026-03-01T10:00:00Z, or as Unix time"
            )

    def _record(self, path: str, entry: dict[str, Any], line: int) -> Record | None:
        fields = flatten(entry)
        plan = self._plan(tuple(fields))
        record = read_record(fields, plan, self._labels, line, self._model)
        if record is None:
            self.passed_over += 1
            return None
        if plan.unread:
            for name in unread_counts(fields, plan, record.tokens):
                _note(self.unread_counts, name, path, line, fields[name])
        if record.time is None and plan.time:
            _note(self.unread_times, plan.time[0], path, line, fields[plan.time[0]])
        return record


def _note(seen: dict[str, Unread], name: str, path: str, line: int, value: object) -> None:
    if name not in seen and len(seen) < _MAX_UNREAD:
        seen[name] = Unread(path, line, f"{value!s:.40}")
    if name in seen:
        seen[name].lines += 1
