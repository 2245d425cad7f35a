"""The action's steps, run as a runner would run it."""

import json
import subprocess
from pathlib import Path

import yaml

from tests.cli.projects import CHECKOUT, CLOCK, DATE, installed_environment

ACTION = yaml.safe_load((CHECKOUT / "action.yml").read_text())


def run_action(inputs, step=-1, base="", **runner):
    step = ACTION["runs"]["steps"][step]
    values = {f"inputs.{name}": inputs.get(name, spec["default"]) for name, spec in ACTION["inputs"].items()}
    values["steps.install.outputs.command"] = "promptlint"
    values["github.event.pull_request.base.sha"] = base
    variables = {name: values[expression.strip("${} ")] for name, expression in step["env"].items()}
    bash = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
    return subprocess.run(bash, env=installed_environment(**variables, **runner), capture_output=True, text=True)


def test_by_default_it_annotates_and_fails(write):
    write({"app.py": CLOCK})
    result = run_action({})
    assert result.returncode == 1
    assert result.stdout.startswith("::error title=promptlint PCH101")


def test_inputs_are_never_read_as_shell(write):
    write({"my app/$(exit).py": CLOCK, "-x.py": DATE, "other.py": CLOCK, "lib/a_old.py": CLOCK, "b_old.py": ""})
    inputs = {"paths": "my app/$(exit).py\n-x.py\nlib\n", "args": "--exit-zero\n--exclude *_old.py"}
    assert run_action({**inputs, "format": "json", "output-file": "the report.json"}).returncode == 0
    findings = json.loads(Path("the report.json").read_text())["findings"]
    assert [finding["path"] for finding in findings] == ["-x.py", "my app/$(exit).py"]
