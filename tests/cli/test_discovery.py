import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from promptlint.cli.shared import open_project

FILES = {
    ".gitignore": "build/\n*.gen.py\n!keep.gen.py\n",
    "app.py": "",
    "keep.gen.py": "",
    "drop.gen.py": "",
    "build/out.py": "",
    "legacy/old.py": "",
    "env/pyvenv.cfg": "",
    "env/lib/six.py": "",
    "node_modules/x.py": "",
    "test_app.py": "",
    "tests/helper.py": "",
}


def given(*paths, **options):
    scope, _ = open_project([Path(path) for path in paths], **options)
    return sorted(path for path in scope.given if path.endswith(".py"))


def test_a_walk_skips_ignored_files_environments_and_tests(write):
    write(FILES)
    assert given() == ["app.py", "keep.gen.py", "legacy/old.py"]


@pytest.mark.parametrize("path", ["drop.gen.py", "build/out.py", "legacy/old.py", "env/lib/six.py", "tests/helper.py"])
def test_a_named_path_is_checked_unless_exclusion_is_forced(write, path):
    write(FILES)
    assert given(path, exclude=["legacy"]) == [path]
    assert given(path, exclude=["legacy"], force_exclude=True) == []


def test_a_named_folder_is_walked(write):
    write(FILES)
    assert given("build", "tests") == ["build/out.py", "tests/helper.py"]


def test_flows_are_still_followed_through_excluded_files(write):
    write(FILES)
    scope, _ = open_project([], exclude=["legacy"])
    assert "legacy/old.py" in set(scope.project.files) - scope.given


def test_links_are_followed_only_to_the_projects_own_files(write, tmp_path_factory):
    root = write({"app.py": ""})
    outside = tmp_path_factory.mktemp("outside") / "other.py"
    outside.touch()
    for name, target in {"loop": root, "own.py": root / "app.py", "other.py": outside, "self.py": "self.py"}.items():
        (root / name).symlink_to(target)
    assert given() == ["app.py", "own.py"]


def test_missing_paths_and_pipes_are_problems(write):
    write({"app.py": ""})
    os.mkfifo("pipe.py")
    scope, _ = open_project([Path("app.py"), Path("gone.py"), Path("pipe.py")])
    assert scope.given == {"app.py"}
    assert [(problem.path, problem.message) for problem in scope.problems] == [
        ("gone.py", "there is no such file or folder"),
        ("pipe.py", "it is not a regular file"),
    ]


def test_gitignore_is_read_as_git_reads_it(write):
    folders = ["", "a/", "a/b/", "a/b/a/", "b/", "b/c d/"]
    write({f"{folder}{name}.py": "" for folder in folders for name in "xy"})
    shutil.rmtree(".git")
    subprocess.run(["git", "init", "-q"], check=True)
    rules = "a a/ /a b/ a/b a/* a/** a/**/ **/b **/a/x.py x.py /y.py *.py * */ [ab]/ ?.py a/**/y.py c*".split()  # noqa: SIM905
    rng = random.Random(6)
    for _ in range(60):
        ignores = {
            f"{folder}.gitignore": "\n".join(rng.choice(["", "!"]) + rule for rule in rng.sample(rules, 3))
            for folder in folders[:2]
        }
        write(ignores)
        listing = ["git", "-c", "core.excludesFile=", "ls-files", "--others", "--exclude-standard", "*.py"]
        assert given() == sorted(subprocess.check_output(listing, text=True).splitlines()), ignores


MINIFIED = "function(a,b){return a(b)};" * 100
KEPT = {
    "package.json": "{}",
    "build/__init__.py": "",
    "src/build/plan.ts": "",
    "src/abTest/split.ts": "",
    "src/latest.ts": "",
    "src/rules.js": f'export const RULES = "{"Answer briefly, and name the order. " * 100}";',
    "tools/pyproject.toml": "",
    "tools/build/release.py": "",
    "api/pom.xml": "",
    "api/src/main/java/com/test/AbTest.java": "",
    "api/src/main/java/com/acme/target/Aim.java": "",
}
SKIPPED = {
    "dist/index.js": "",
    "dist/index.d.ts": "",
    ".next/server/page.js": "",
    "src/types.d.ts": "",
    "src/vendor.min.js": "",
    "static/chunk-4f2a.js": MINIFIED,
    "static/locale-9c1d.js": f'const a="{"Some words. " * 100}";export{{a as default}};',
    "static/compiled.js": "export const a = 1;\n//# sourceMappingURL=compiled.js.map\n",
    "src/plan.spec.ts": "",
    "src/view.test.tsx": "",
    "src/__tests__/plan.ts": "",
    "tools/dist/lib/tool/__init__.py": "",
    "api/target/classes/system.txt": "",
    "api/src/test/java/Helper.java": "",
    "api/src/jvmTest/kotlin/Helper.kt": "",
    "api/AimTest.kt": "",
}


def test_output_generated_files_and_tests_are_told_from_sources(write):
    write(KEPT | SKIPPED)
    assert open_project([])[0].project.files == sorted(KEPT)
    named = list(map(Path, KEPT | SKIPPED))
    assert open_project(named, force_exclude=True)[0].given == set(KEPT)
    assert open_project(named)[0].given == {*KEPT, *SKIPPED}
