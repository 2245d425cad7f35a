import ast
import io
import re

import pyflakes.api
import pyflakes.reporter
import pytest

pytest.register_assert_rewrite("tests.fixes.proving")

from tests.fixes.proving import check_nothing_is_lost, project, send  # noqa: E402


def read_all(root):
    return {
        str(p.relative_to(root)): p.read_text()
        for p in root.rglob("*")
        if p.is_file() and "/." not in str(p.relative_to(root.parent))
    }


def complaints(files):
    """What pyflakes says of a project, apart from the imports that every program here starts with."""
    out = io.StringIO()
    for name, text in files.items():
        if name.endswith(".py"):
            ast.parse(text)
            pyflakes.api.check(text, name, pyflakes.reporter.Reporter(out, out))
    return {line.partition(" ")[2] for line in out.getvalue().splitlines() if "imported but unused" not in line}


def comments(files):
    return sorted(one for name, text in files.items() if name.endswith(".py") for one in re.findall(r"  (# .*)", text))


@pytest.fixture
def fix(cli, write):
    """Applies all fixes to a program. Gives what it sent before, what it sends after, and its new files."""

    def fix(files, *options, may_refuse=False):
        root = write(project(files))
        original, before = read_all(root), send(root)
        command = ("check", "--fix", "--unsafe-fixes", "--no-cache", *options)
        result = cli(*command)
        fixed = read_all(root)
        assert result.exit_code in (0, 1), result.output
        assert fixed != original or may_refuse, result.output
        assert comments(fixed) == comments(original)
        assert complaints(fixed) <= complaints(original)
        after = send(root)
        check_nothing_is_lost(before, after)
        assert "fixable with" not in result.stdout
        return before, after, fixed

    return fix


@pytest.fixture
def refusal(lint):
    """The help of the one finding of a rule, which must have no fix."""

    def refusal(files, code="PCH101"):
        (finding,) = lint(project(files), select=[code], **{"no-cache": True}).findings
        assert finding.fix is None
        return finding.help

    return refusal
