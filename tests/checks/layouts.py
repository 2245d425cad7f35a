"""Layouts built by hand, for the rules and the simulator, which know no language."""

from dataclasses import replace
from pathlib import Path

from promptlint.checks.merge import merge
from promptlint.checks.run import run_checks
from promptlint.config.settings import Settings
from promptlint.model.layout import Analysis, Block, Hole, Kind, Layout, Marker, Segment, Volatility
from promptlint.model.spans import Span
from tests.checks.programs import ENGLISH

# Claude's rules with exact counts: $2 input, reads 0.1x, writes 1.25x, a floor of 1,024.
SETTINGS = Settings(Path(), models=({"id": "exact", "like": "claude-sonnet-5", "tokenizer": "o200k"},))
GPT = {"api": "openai-chat", "platform": "openai", "model": "gpt-5.4"}


def at(line):
    return Span("app.py", line, 1, line, 9)


def text(tokens, line=1):
    return Segment(at(line), ENGLISH * (tokens // 9))


def value(kind, volatility=Volatility.CALL, line=2, **more):
    return Segment(at(line), hole=Hole(f"{kind}", kind, volatility, **more))


RULES, BRIEF, TINY = text(2700), text(450), text(18)
QUESTION = value(Kind.INPUT, line=3)
MARKER = Marker(at(5), "cache_control")


def system(*segments, marker=None):
    return Block("system", "system", 0, at(4), segments, marker=marker)


def marked(*segments):
    return system(*segments, marker=MARKER)


def user(*segments, marker=None):
    return Block("messages", "user", 2, at(6), segments or (QUESTION,), marker=marker)


def history(marker=None, rewrite=None, **more):
    return Block("messages", "", 1, at(8), (value(Kind.HISTORY, line=8, **more),), "history", marker, rewrite)


def tools(*segments, role="tool"):
    return Block("tools", role, -1, at(9), segments)


def request(*blocks, **more):
    """To Claude, unless `more` says otherwise."""
    return replace(Layout(at(7), "create", "request", blocks, "anthropic", "anthropic", "exact"), **more)


def findings(*layouts):
    found = merge(run_checks(Analysis(layouts, reads_cache_usage=True), SETTINGS))
    return sorted(found, key=lambda finding: finding.code)


def levels(*layouts):
    return ", ".join(f"{finding.code} {finding.severity}" for finding in findings(*layouts))
