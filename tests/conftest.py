"""Fixtures that write a small project and lint it."""

from textwrap import dedent

import pytest
from click.testing import CliRunner

from promptlint.cli import main
from promptlint.cli.shared import open_project
from promptlint.run import engine


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Write files into a project, which becomes the working directory. Text is dedented; bytes are kept as they are."""
    (tmp_path / ".git").mkdir(exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def write(files):
        for name, content in files.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else dedent(content).removeprefix("\n").encode())
        return tmp_path

    return write


@pytest.fixture
def lint(write):
    """`lint(files, *paths, **options)` gives the `Report`. A string is `app.py`; options are configuration keys."""

    def lint(files, *paths, **options):
        root = write({"app.py": files} if isinstance(files, str) else files)
        return engine.lint(*open_project([root / path for path in paths], **options))

    return lint


@pytest.fixture
def cli(write, monkeypatch):
    """`cli("check", ".", files={...}, stdin=...)` gives click's result: `exit_code`, `stdout`, `stderr`."""
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    monkeypatch.setenv("PROMPTLINT_DEBUG", "1")

    def cli(*args, files=None, stdin=None):
        write(files or {})
        return CliRunner().invoke(main, list(map(str, args)), stdin, prog_name="promptlint", catch_exceptions=False)

    return cli
