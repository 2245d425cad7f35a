"""Prints the flags, JSON keys and attributes that the installed promptlint shows on the working folder."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from click.testing import CliRunner

import promptlint
from promptlint.cli import COMMANDS, main

USAGE = {"timestamp": 1_790_000_000, "model": "gpt-4o", "usage": {"prompt_tokens": 2000, "completion_tokens": 9}}
_INTERNAL = ("subjects", "merged")  # the analysis's own records, which no page describes


def interface():
    names = {*promptlint.__all__, *_attributes(promptlint.check(), "report"), *_flags()}
    with TemporaryDirectory() as folder:
        log = Path(folder) / "usage.jsonl"
        log.write_text(json.dumps(USAGE) + "\nno JSON\n")
        for command, *more in (
            ["check"],
            ["check", "--statistics"],
            ["explain"],
            ["cost"],
            ["usage", str(log)],
            ["models"],
        ):
            output = CliRunner().invoke(main, [command, *more, "--format", "json"]).stdout
            names.update(_keys(json.loads(output), f"{command}.json"))
    return names


def _flags():
    for command in COMMANDS:
        for parameter in main.get_command(None, command).params:
            for flag in (flag for flag in parameter.opts if flag.startswith("-")):
                yield f"{command} {flag}"
                yield from (f"{command} {flag} {choice}" for choice in getattr(parameter.type, "choices", ()))


def _keys(value, path):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{path}.{key}"
            yield from _keys(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from _keys(item, path)


def _attributes(value, path):
    if type(value) is tuple:
        for item in value:
            yield from _attributes(item, path)
    elif type(value).__module__.startswith("promptlint.") and not isinstance(value, str):
        for name in dir(value):
            if not name.startswith("_") and not hasattr(tuple, name):
                yield f"{path}.{name}"
                if name not in _INTERNAL:
                    yield from _attributes(getattr(value, name), f"{path}.{name}")


if __name__ == "__main__":
    print(*sorted(interface()), sep="\n")
