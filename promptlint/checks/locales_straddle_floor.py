"""PCH303: only some translations are long enough to cache."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from promptlint.checks import wording
from promptlint.checks.padding import padding, useful_text
from promptlint.checks.prefix_below_floor import known_prefix
from promptlint.checks.verdicts import report, text_step
from promptlint.model.findings import Finding
from promptlint.model.money import dollar_range
from promptlint.model.spans import Span
from promptlint.providers import Range
from promptlint.providers.billing import prefix_cost
from promptlint.providers.measure import Measure, size


def check(measures: Iterable[Measure]) -> Iterator[Finding]:
    siblings: dict[tuple[Span, object], dict[str, Measure]] = defaultdict(dict)
    for measure in measures:
        layout = measure.layout
        if layout.locale and measure.model.activation != "none":
            found = siblings[layout.locale.span, (layout.sink, layout.calls, measure.model.id)]
            # Of a translation's alternatives, the longest decides: only then is it short in all of them.
            found[layout.locale.code] = max(found.get(layout.locale.code, measure), measure, key=_size)
    for (span, _), found in siblings.items():
        long = {code: m for code, m in found.items() if _size(m).middle >= m.model.floor.high}
        short = {code: m for code, m in found.items() if code not in long and known_prefix(m) and _size(m).high}
        if long and short:
            yield _finding(span, short, long)


def _size(measure: Measure) -> Range:
    return size(measure.shared)


def _finding(span: Span, short: Mapping[str, Measure], long: Mapping[str, Measure]) -> Finding:
    dearest = max(short, key=lambda code: _size(short[code]))
    cheapest = min(long, key=lambda code: _size(long[code]))
    measure, everyone = short[dearest], {**short, **long}

    def counts(side: Mapping[str, Measure]) -> str:
        return ", ".join(f"{code} ({wording.tokens(_size(side[code]))})" for code in sorted(side))

    steps = [
        text_step(m.shared, f"{code}: {wording.tokens(_size(m))}, {'under' if code in short else 'over'} the floor")
        for code, m in everyone.items()
    ]
    verdict = padding(measure, _size(measure)).verdict
    finding = report(
        measure,
        "PCH303",
        verdict._replace(notes=(_who_pays(measure, dearest, cheapest, _size(long[cheapest])),)),
        f"Translations straddle {wording.floor(measure)}: under it {counts(short)}; over it {counts(long)}",
        f"Lengthen {', '.join(sorted(short))} with {useful_text(measure)}",
        at=span,
        steps=steps,
    )
    return replace(finding, files=frozenset[str]().union(*(m.files for m in everyone.values())))


def _who_pays(measure: Measure, short: str, long: str, long_size: Range) -> str:
    uncached, cached = prefix_cost(measure.model, _size(measure)), prefix_cost(measure.model, long_size)
    if not uncached or not cached or not sum(uncached) or not sum(cached):
        return f"Only the longer translations can be cached, so {short} may cost the most."
    ratio = sum(uncached) / sum(cached)
    verdict = f"{short} pays {ratio:.1f}" if ratio >= 1 else f"{long} still pays {1 / ratio:.1f}"
    return (
        f"Per million requests the prefix costs {dollar_range(*uncached)} in {short}, uncached, "
        f"and {dollar_range(*cached)} in {long}, cached: {verdict} times as much."
    )
