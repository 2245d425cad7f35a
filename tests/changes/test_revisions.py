"""Which revision `changes` reads, and that reading it leaves the repository alone."""

import os
from pathlib import Path

import pytest

from tests.changes.programs import APP, project, words


def tokens(found):
    return [(prompt["before"]["tokens"], prompt["after"]["tokens"]) for prompt in found["prompts"]]


def forked(repo):
    """The branch `topic` left `main` at 2,010 tokens and has 2,200, while `main` went on to 3,000."""
    repo.commit(project())
    repo.git("branch", "topic")
    repo.commit({"app/rules.md": words(3000)})
    repo.git("switch", "topic")
    repo.commit({"app/rules.md": words(2200)})


def test_the_default_is_the_merge_base_and_a_name_is_taken_as_it_is(repo):
    forked(repo)
    assert [tokens(repo.changes(*base)) for base in ([], ["main..."], ["main"], ["HEAD"])] == [
        [(2010, 2200)],
        [(2010, 2200)],
        [(3000, 2200)],
        [],
    ]


def test_a_dirty_tree_is_read_and_left_as_it_is(repo):
    forked(repo)
    repo.write({"app/rules.md": words(2300)})
    repo.git("add", "--all")
    repo.write({"app/rules.md": words(2400), **project("untracked", word="new")})

    def everything():
        return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in repo.root.rglob("*")}

    before = everything()
    found = repo.changes()
    assert [(prompt["status"], prompt["after"]["tokens"]) for prompt in found["prompts"]] == [
        ("added", 2010),
        ("changed", 2400),
    ]
    assert everything() == before


def test_no_hook_filter_or_code_is_run(repo):
    forked(repo)
    repo.commit({".gitattributes": "* filter=spy diff=spy export-ignore\n", "app/spy.py": 'open("ran", "w")\n'})
    spy = f"#!/bin/sh\ntouch '{repo.root}/ran'\ncat\n"
    hooks = ("post-checkout", "post-index-change", "reference-transaction", "spy")
    repo.write({f".git/hooks/{name}": spy for name in hooks})
    for name in hooks:
        os.chmod(f".git/hooks/{name}", 0o755)
    for key in ("filter.spy.clean", "filter.spy.smudge", "diff.spy.textconv", "core.fsmonitor"):
        repo.git("config", key, f"{repo.root}/.git/hooks/spy")
    assert tokens(repo.changes("HEAD", files={"app/rules.md": words(2500)})) == [(2200, 2500)]
    assert not Path("ran").exists()


def test_ignored_files_and_links_are_the_same_on_both_sides(repo):
    repo.write({**project(), "linked/main.py": APP, ".gitignore": "/app/rules.md\n", "shared.md": words(1500, "link")})
    Path("linked/rules.md").symlink_to("../shared.md")
    repo.commit()
    assert repo.changes()["prompts"] == []
    assert tokens(repo.changes(files={"shared.md": words(1600, "link")})) == [(1500, 1600)]


def test_a_submodule_is_read_at_its_earlier_commit(repo):
    repo.write(project())
    repo.git("-C", "app", "init", "--quiet")

    def commit_inside():
        repo.git("-C", "app", "add", "--all")
        repo.git("-C", "app", "commit", "--message", "Change")

    commit_inside()
    repo.commit()
    repo.write({"app/rules.md": words(2500)})
    commit_inside()
    assert tokens(repo.changes()) == [(2010, 2500)]


def test_a_folder_limits_the_report_and_paths_start_there(repo, cli):
    repo.commit({**project(), **project("other", word="other")})
    repo.write({"app/rules.md": words(2500), "other/rules.md": words(2500, "other")})
    assert [row[0] for row in repo.changes("--path", "other")["rows"]] == ["other/rules.md"]
    os.chdir("app")
    assert [row[0] for row in repo.changes()["rows"]] == ["rules.md"]
    assert "`app/rules.md:1`" in repo.run("--format", "markdown").stdout


@pytest.mark.parametrize(
    ("base", "message"),
    [
        (["mian"], "unknown revision `mian`; check its spelling"),
        (["--", "--output=x"], "unknown revision `--output=x`"),
        (["main..topic"], "is a range; name one revision"),
    ],
)
def test_a_revision_that_cannot_be_used(repo, base, message):
    repo.commit()
    result = repo.run(*base)
    assert (result.exit_code, message in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("options", "base", "message"),
    [
        (["--depth=1"], ["HEAD~1"], "unknown revision `HEAD~1`; this clone is shallow, so run `git fetch --unshallow`"),
        (["--depth=1", "--no-single-branch"], ["origin/main..."], "no commit in common here; this clone is shallow"),
        ([], ["main"], "did you mean `origin/main`?"),
        (["--filter=blob:none"], ["HEAD~1"], "app/rules.md: this clone lacks the file's earlier content"),
    ],
)
def test_a_clone_that_lacks_the_revision_gets_the_remedy(repo, options, base, message):
    forked(repo)
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", *options, repo.root.as_uri(), "clone")
    os.chdir("clone")
    result = repo.run(*base)
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr


def test_no_commit_yet(repo):
    result = repo.run()
    assert (result.exit_code, "has no commit yet" in result.stderr) == (2, True)


def test_no_default_branch(repo):
    repo.commit()
    repo.git("branch", "--move", "work")
    assert "there is no default branch here; name a revision" in repo.run().stderr
