"""Reads revisions from a git repository. The commands used run no hook or filter, and touch no index or network."""

import os
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from promptlint.model.errors import ConfigError

_DEFAULT_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "main", "master")
_DEEPEN = "run `git fetch --unshallow`, or check out with `fetch-depth: 0` on GitHub or `GIT_DEPTH: 0` on GitLab"
# A hook that calls promptlint exports these for its own repository, which a submodule is not.
_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
# A partial clone would otherwise fetch what it lacks.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "GIT_OPTIONAL_LOCKS": "0"}
_CHUNK = 1 << 20


class Base(NamedTuple):
    commit: str
    name: str  # for a sentence: "the merge base with origin/main"


class TreeEntry(NamedTuple):
    mode: str
    object: str
    path: str

    @property
    def is_link(self) -> bool:
        return self.mode == "120000"

    @property
    def is_submodule(self) -> bool:
        return self.mode == "160000"


class Repository:
    """Its methods raise `ConfigError`, with the remedy."""

    def __init__(self, top: Path) -> None:
        self.top = top

    def base(self, written: str | None) -> Base:
        """A revision; or with `...` behind it, or by default, where the checked-out history left it."""
        self._output("rev-parse", "--git-dir")  # git's own message says why a repository cannot be used
        if not self.commit("HEAD") and not self.commit(written or "HEAD"):
            raise ConfigError("this branch has no commit yet, so there is nothing to compare with")
        if written is None:
            branch = next((name for name in _DEFAULT_BRANCHES if self.commit(name)), None)
            if branch is None:
                remedy = f"; this clone is shallow, so first {_DEEPEN}" if self._is_shallow() else ""
                raise ConfigError(
                    f"there is no default branch here; name a revision: `promptlint changes BASE`{remedy}"
                )
            return self._merge_base(self._output("rev-parse", "--abbrev-ref", branch) if "HEAD" in branch else branch)
        name, dots, rest = written.partition("...")
        if dots and rest in ("", "HEAD"):
            return self._merge_base(name)
        if ".." in written:
            raise ConfigError(f"`{written}` is a range; name one revision, which is compared with the work tree")
        return Base(self._known(written), written)

    def commit(self, name: str) -> str | None:
        found = self._run("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
        return found.stdout.decode().strip() if found.returncode == 0 else None

    def tree(self, commit: str) -> list[TreeEntry]:
        rows = (row.partition("\t") for row in self._output("ls-tree", "-rz", "--full-tree", commit).split("\0") if row)
        return [TreeEntry(facts.split()[0], facts.split()[2], path) for facts, _, path in rows]

    def contents(self, entries: Iterable[TreeEntry], most: int) -> Iterator[tuple[TreeEntry, bytes]]:
        """As they are stored. Those of more than `most` bytes are left out."""
        pipe, command = subprocess.PIPE, self._command("cat-file", "--batch")
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=_environment()) as git:
            assert git.stdin and git.stdout
            for entry in entries:
                os.write(git.stdin.fileno(), f"{entry.object}\n".encode())
                header = git.stdout.readline().split()
                if header[1:2] != [b"blob"]:
                    raise ConfigError(
                        f"{entry.path}: this clone lacks the file's earlier content; clone it without `--filter`, "
                        "or run `git diff BASE` once to fetch it"
                    )
                size = int(header[2])
                if size <= most:
                    yield entry, git.stdout.read(size)
                else:
                    for start in range(0, size, _CHUNK):
                        git.stdout.read(min(_CHUNK, size - start))
                git.stdout.readline()

    def _known(self, name: str) -> str:
        if commit := self.commit(name):
            return commit
        if self.commit(f"origin/{name}"):
            remedy = f"did you mean `origin/{name}`?"
        elif self._is_shallow():
            remedy = f"this clone is shallow, so {_DEEPEN}"
        else:
            remedy = "check its spelling with `git branch --all`, or get it with `git fetch`"
        raise ConfigError(f"unknown revision `{name}`; {remedy}")

    def _merge_base(self, name: str) -> Base:
        found = self._run("merge-base", self._known(name), "HEAD")
        if found.returncode:
            remedy = f"this clone is shallow, so {_DEEPEN}" if self._is_shallow() else "name a revision to compare with"
            raise ConfigError(f"HEAD and `{name}` have no commit in common here; {remedy}")
        return Base(found.stdout.decode().strip(), f"the merge base with {name}")

    def _is_shallow(self) -> bool:
        return self._output("rev-parse", "--is-shallow-repository") == "true"

    def _output(self, *arguments: str) -> str:
        found = self._run(*arguments)
        if found.returncode:
            raise ConfigError(f"git cannot read the repository: {' '.join(os.fsdecode(found.stderr).split())}")
        return os.fsdecode(found.stdout).removesuffix("\n")

    def _run(self, *arguments: str) -> subprocess.CompletedProcess[bytes]:
        try:
            command = self._command(*arguments)
            return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, env=_environment())
        except OSError as error:
            raise ConfigError(f"`changes` needs git, which cannot be run: {error.strerror}") from None

    def _command(self, *arguments: str) -> list[str]:
        return ["git", "-C", str(self.top), "-c", "core.fsmonitor=false", *arguments]


def _environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _LOCATIONS} | _OFFLINE
