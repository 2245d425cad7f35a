"""A real git repository, as the working directory."""

import json
import os
import subprocess

import pytest


class Repo:
    def __init__(self, cli, write):
        self._cli, self.write = cli, write
        self.root = write({})
        self.git("init", "--quiet", "--initial-branch=main")

    def git(self, *arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "protocol.file.allow=always"]
        return subprocess.run(["git", *identity, *arguments], check=True, capture_output=True, text=True).stdout.strip()

    def commit(self, files=None):
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", "Change")

    def run(self, *arguments, files=None):
        return self._cli("changes", *arguments, files=files)

    def changes(self, *arguments, files=None):
        """The JSON, with the exit `status`, and the prompts also as `rows` of path, model and status."""
        result = self.run("--format", "json", *arguments, files=files)
        assert result.stdout, result.stderr
        found = json.loads(result.stdout)
        rows = [(prompt["path"], prompt["model"], prompt["status"]) for prompt in found["prompts"]]
        return {**found, "rows": rows, "status": result.exit_code, "stderr": result.stderr}


@pytest.fixture
def repo(cli, write, monkeypatch):
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    return Repo(cli, write)
