"""Finds a language's editor. Its folder's `edits` has `EDITOR`, which makes one for a file."""

import posixpath
from importlib import import_module
from importlib.util import find_spec

from promptlint.fixes.editor import Editor
from promptlint.languages import FOLDERS
from promptlint.model.source import SourceFile


def editor_of(source: SourceFile) -> Editor | None:
    folder = FOLDERS.get(posixpath.splitext(source.path)[1])
    module = f"promptlint.languages.{folder}.edits"
    return import_module(module).EDITOR(source) if folder and find_spec(module) else None
