import json
import random

import pytest
import yaml

from promptlint.formats.data import parse_data
from promptlint.formats.decoding import decode
from promptlint.model.errors import SourceError
from promptlint.model.text import Text, Verbatim


def read(content, format):
    source = decode(f"prompts.{format}", content if isinstance(content, bytes) else content.encode())
    return source, parse_data(Text(source.text, Verbatim(source)), format)


def plain(data):
    if isinstance(data, dict):
        return {key: plain(value) for key, value in data.items()}
    return [plain(item) for item in data] if isinstance(data, list) else data.text if isinstance(data, Text) else data


def span_of(text, words):
    start = text.text.index(words)
    return text.slice(start, start + len(words)).span


@pytest.mark.parametrize("saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
@pytest.mark.parametrize(
    ("format", "content", "place"),
    [
        ("yaml", "이름: 값\nsystem: |\n  첫 줄\n\n    at {now}\n", (5, 8)),
        ("yaml", "system: >-  # {now}\n  one\n  two {now}\n", (3, 7)),
        ("yaml", 'system: "a\\n\\u00e9 \\\n  b {now}"\n', (2, 5)),
        ("yaml", "system: 'it''s {now}'\n", (1, 16)),
        ("yaml", "system: plain\n  and {now}\n", (2, 7)),
        ("yaml", "base: &base !custom |\n  {now}\nsystem: *base\n", (2, 3)),
        ("toml", '# "{now}"\nsystem = """\\\n\tone\\t"two"\n{now}"""\n', (4, 1)),
        ("toml", "user = '\\{now}'\n\"system\" = '\\{now}'\n", (2, 14)),
        ("json", '{"{now}": "{now}",\n "system": "{now}"}', (2, 13)),
        ("json", '{"system": "\\ud83d\\ude00\\n한 {now}"}', (1, 29)),
    ],
)
def test_a_placeholder_is_found_where_it_is_written(format, content, place, saved):
    source, data = read(saved(content), format)
    span = span_of(data["system"], "{now}")
    assert (span.line, span.column) == place
    assert source.excerpt(span) == "{now}"


def test_yaml_gives_what_pyyaml_gives():
    content = "a: &a {x: 1, y: [no, ~, 0x10, 1.5, '2']}\nb:\n  <<: *a\n  x: 2\n3: ''\n"
    assert plain(read(content, "yaml")[1]) == yaml.safe_load(content)


def test_unknown_tags_are_read_as_if_absent():
    content = "a: !include x.md\nb: !!python/object:os.system {c: 1}\n"
    assert plain(read(content, "yaml")[1]) == {"a": "x.md", "b": {"c": 1}}


def test_words_of_generated_strings_keep_their_place_in_every_style():
    rng = random.Random(3)
    for _ in range(100):
        words = [f"w{index}x" for index in range(rng.randint(1, 12))]
        value = "".join(
            word + rng.choice([" ", "\n", "\n\n", "\n  ", "\t", "'", '"', "\\", "é", "😀"]) for word in words
        )
        written = [("yaml", yaml.safe_dump({"k": value}, default_style=style, width=20)) for style in (None, *"\"'|>")]
        written += [("json", json.dumps({"k": value})), ("toml", f"k = {json.dumps(value, ensure_ascii=False)}")]
        for format, content in written:
            source, data = read(content, format)
            assert data["k"].text == value
            assert [source.excerpt(span_of(data["k"], word)) for word in words] == words


ALIAS_BOMB = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]\n" for n in range(1, 30))


@pytest.mark.parametrize(
    ("format", "content", "line", "cause"),
    [
        ("yaml", "a: 1\nb: [\n", 3, "cannot read it as YAML"),
        ("yaml", "a: 1\nb: {{ name }}\n", 2, "needs quotes"),
        ("yaml", "a:\n\tb: 1\n", 2, "cannot start any token"),
        ("yaml", "a: &a [*a]\n", 1, "alias `a` is not defined"),
        ("yaml", "a: \0", 1, "character"),
        ("yaml", "a: !!int x", 1, "not a valid int"),
        ("toml", "a = 1\nb = \n", 2, "cannot read it as TOML: Invalid value"),
        ("json", '{\n"a": }', 2, "cannot read it as JSON: Expecting value"),
        pytest.param("yaml", ALIAS_BOMB, 7, "limit of 500,000 values", id="alias bomb"),
        pytest.param("yaml", "[" * 200 + "]" * 200, 1, "limit of 100 levels", id="deep yaml"),
        pytest.param("json", "[" * 5000 + "]" * 5000, 1, "limit of 100 levels", id="deep json"),
        pytest.param("toml", "a = " + "[" * 5000 + "]" * 5000, 1, "limit of 100 levels", id="deep toml"),
    ],
)
def test_bad_input_names_the_line_and_the_cause(format, content, line, cause):
    with pytest.raises(SourceError, match=cause) as caught:
        read(content, format)
    assert (caught.value.path, caught.value.line) == (f"prompts.{format}", line)
