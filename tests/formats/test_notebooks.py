import ast
import json

import pytest

from promptlint.formats.decoding import decode
from promptlint.languages.python.parsing import parse_python
from promptlint.model.errors import SourceError


def notebook(*cells, **fields):
    listed = [{"cell_type": "code", "source": c.splitlines(True)} if isinstance(c, str) else c for c in cells]
    return decode("lab.ipynb", json.dumps({"cells": listed, **fields}).encode("utf-8-sig"))


def test_lines_lead_back_to_cells():
    markdown = {"cell_type": "markdown", "source": "# Title"}
    source = notebook("a = 1\r\nb = 2", markdown, "", {"cell_type": "code", "source": "\nc = '한'\n"})
    assert [source.in_cell(node.lineno) for node in parse_python(source).body] == [(1, 1), (1, 2), (4, 2)]


@pytest.mark.parametrize(
    ("cell", "python"),
    [
        ("%pip install it's \\\n  more\n!ls\nask?\npip install openai\na = 1", "a = 1"),
        ("if a:\n    !echo (\nb = 1", "if a:\n    pass\nb = 1"),
        ("files = !ls\nb = 1", "files = get_ipython()\nb = 1"),
        ("%%bash\necho 'hi", ""),
        ("%%time\nawait ask()", "await ask()"),
        ("%time reply = ask()", "pass\nreply = ask()"),
        ('a = """\n!important\nwhy?\n"""', "a = '\\n!important\\nwhy?\\n'"),
        ('a = ("%s"\n  % b)\nls = 1', "a = '%s' % b\nls = 1"),
    ],
)
def test_ipython_syntax_is_dropped_and_lines_are_kept(cell, python):
    source, skipped = notebook(cell), []
    assert ast.unparse(parse_python(source, skipped)) == python
    assert not skipped
    assert source.text.count("\n") == cell.count("\n") + 1


def test_a_broken_cell_costs_only_itself():
    source, skipped = notebook("a = 1", 'b = 2\nc = """open', 'd = """shut"""'), []
    assert ast.unparse(parse_python(source, skipped)) == "a = 1\nd = 'shut'"
    assert [source.in_cell(error.line) for error in skipped] == [(2, 2)]


def test_another_language_has_no_python():
    assert notebook("a <- 1", metadata={"kernelspec": {"language": "R"}}).text == ""


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"<<<<<<< HEAD", "not valid JSON"),
        (b'{"worksheets": []}', "only format 4"),
        (b'{"cells": [1]}', "cell 1 of the notebook is not"),
        (b'{"cells": [{"cell_type": "code", "source": [1]}]}', "source of cell 1 is not text"),
    ],
)
def test_a_bad_notebook_names_the_cause(content, cause):
    with pytest.raises(SourceError, match=cause):
        decode("lab.ipynb", content)
