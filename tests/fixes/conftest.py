import ast
import io

import pyflakes.api
import pyflakes.reporter
import pytest

from tests.fixes.proving import check_nothing_is_lost, project, send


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


@pytest.fixture
def fix(cli, write):
    """Applies all fixes to a program. Gives what it sent before, what it sends after, and its new files."""

    def fix(files, *options):
        root = write(project(files))
        original, before = read_all(root), send(root)
        command = ("check", "--fix", "--unsafe-fixes", "--no-cache", *options)
        result = cli(*command)
        fixed = read_all(root)
        assert fixed != original, result.output
        assert complaints(fixed) <= complaints(original)
        after = send(root)
        check_nothing_is_lost(before, after)
        cli(*command)
        assert read_all(root) == fixed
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
