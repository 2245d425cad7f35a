import random

import pytest

from promptlint.formats.decoding import from_text
from promptlint.ir.nodes import Literal, Placeholder
from promptlint.languages.python.lowering import lower


def parts_of(literal):
    source = from_text("app.py", f"이름 = {literal}\n")
    string = lower(source).body[0].value
    return source, [string.text] if isinstance(string, Literal) else string.parts


@pytest.mark.parametrize(
    ("literal", "decoded", "written"),
    [
        (r'"a\nb {x}"', "{x}", "{x}"),
        (r'"a\nb"', "\n", r"\n"),
        (r'"\x41\u00e9\N{EM DASH}\101 end"', "é—", r"\u00e9\N{EM DASH}"),
        (r'r"\n\" end"', r"\" e", r"\" e"),
        (r'"\d end"', r"\d", r"\d"),
        ('"""\\\nfirst\n  second"""', "first", "first"),
        ('("one "  # a "comment"\n   \'two\')', "two", "two"),
        ('"one " \\\n  u"two"', "e t", 'e " \\\n  u"t'),
        ('"" "한글 😀 끝"', "끝", "끝"),
        ('f"{{a}} {b} end"', "{a}", "{{a}}"),
        ('f"{a}" "{b}" f"{c}"', "{b}", "{b}"),
        (r'f"\N{EM DASH} {a} end"', "end", "end"),
        ('f"{a = } end"', "a = ", "a = "),
    ],
)
def test_decoded_text_points_at_where_it_is_written(literal, decoded, written):
    source, parts = parts_of(literal)
    text = next(part for part in parts if not isinstance(part, Placeholder) and decoded in part.text)
    start = text.text.index(decoded)
    assert source.excerpt(text.slice(start, start + len(decoded)).span) == written


@pytest.mark.parametrize(
    ("literal", "fields"),
    [
        ('f"한 {now} {now!r:>{width}}"', [("{now}", "now"), ("{now!r:>{width}}", "now")]),
        ('f"""a\n  {call(\n  b)} {c}"""', [("{call(\n  b)}", "call(\n  b)"), ("{c}", "c")]),
        ('("{a}"\n  f"{a}"\n  rf"\\{b}")', [("{a}", "a"), ("{b}", "b")]),
        ("f\"{d['}']} {a != b} {t:%H:%M}\"", [("{d['}']}", "d['}']"), ("{a != b}", "a != b"), ("{t:%H:%M}", "t")]),
        ('f"한 {"\\n".join(줄)}"', [('{"\\n".join(줄)}', '"\\n".join(줄)')]),
        ('f"{\n  now()  # why }\n}"', [("{\n  now()  # why }\n}", "now()")]),
        ('t"at {now()}"', [("{now()}", "now()")]),
    ],
)
def test_fields_and_their_expressions_are_placed(literal, fields):
    source, parts = parts_of(literal)
    found = [part for part in parts if isinstance(part, Placeholder)]
    assert [(source.excerpt(f.span), source.excerpt(f.value.span)) for f in found] == fields


def test_a_format_spec_has_parts_too():
    source, [field] = parts_of('f"{now:%H {a} {b}}"')
    spec = [source.excerpt(p.value.span) if isinstance(p, Placeholder) else p.text for p in field.spec.parts]
    assert spec == ["%H ", "a", " ", "b"]


def test_each_character_of_generated_literals_decodes_from_its_own_span():
    rng = random.Random(7)
    atoms = ["a", " ", "한", "😀", "#", r"\n", r"\\", r"\"", r"\x41", r"\u00e9", "\\\n", "{{", "}}", "{x}"]
    for _ in range(200):
        tokens = [f'f"{"".join(rng.choices(atoms, k=rng.randrange(6)))}"' for _ in range(rng.randint(1, 3))]
        source, parts = parts_of("(" + "\n  ".join(tokens) + ")")
        for text in (part for part in parts if not isinstance(part, Placeholder)):
            for index, character in enumerate(text.text):
                assert eval(f'f"{source.excerpt(text.slice(index, index + 1).span)}"') == character
