"""Prints the CPU time of a cold run as a ratio of ESLint's, on the files that promptlint reads.

python benchmarks/typescript/beside_eslint.py FOLDER...

It needs Node, and installs ESLint in a temporary folder. ESLint runs its recommended rules and those of
typescript-eslint, without type information, and never loads a project's own configuration.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from measuring import measure

from promptlint.cli.shared import open_project
from promptlint.languages.typescript.syntax import SUFFIXES

PACKAGES = ("eslint@9", "@eslint/js@9", "typescript-eslint@8", "typescript@5")
CONFIGURATION = """import js from "@eslint/js";
import ts from "typescript-eslint";
export default [{ files: ["**/*.jsx"] }, js.configs.recommended, ...ts.configs.recommended];
"""


def main():
    with tempfile.TemporaryDirectory() as tools:
        install = ["npm", "install", "--prefix", tools, "--ignore-scripts", "--no-audit", "--loglevel=error"]
        subprocess.run([*install, *PACKAGES], check=True, stdout=sys.stderr)
        (configuration := Path(tools, "eslint.config.mjs")).write_text(CONFIGURATION)
        eslint = [f"{tools}/node_modules/.bin/eslint", "--config", configuration, "--no-inline-config"]
        print("| Project | Lines | promptlint, s | ESLint, s | Ratio |\n|---|---|---|---|---|")
        for folder in map(Path, sys.argv[1:]):
            files = [path for path in open_project([folder])[0].project.files if path.endswith(SUFFIXES)]
            lines = sum((folder / path).read_bytes().count(b"\n") for path in files)
            ours = measure([sys.executable, "-m", "promptlint", "check", ".", "--no-cache"], folder).cpu
            theirs = measure([*eslint, *files], folder).cpu
            print(f"| {folder.name} | {lines:,} | {ours:.1f} | {theirs:.1f} | {ours / theirs:.2f} |", flush=True)


if __name__ == "__main__":
    main()
