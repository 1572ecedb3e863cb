import json
import pickle
from contextlib import suppress
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ensue.definition.problems import InvalidDocument, Problem
from ensue.definition.source import MAX_DOCUMENT_BYTES, Source, read_source
from tests.support.seeded import seeded


def refusal(data, file=None):
    with pytest.raises(InvalidDocument) as caught:
        read_source(data, file)
    (problem,) = caught.value.problems
    assert problem.file == file
    return problem


@pytest.mark.parametrize(
    "text",
    ["no", "on", "yes", "12:30", "2027-03-01", "2027-03-01T09:00:00Z", "02134", "+4420", "0x1F", "1_000", ".inf"],
)
def test_yaml_keeps_as_text_what_json_would_not_read_as_a_number(text):
    assert read_source(f"a: {text}").value == {"a": text}
    assert read_source(f"%YAML 1.1\n---\na: {text}").value == {"a": text}


@pytest.mark.parametrize("text", ['{"a": [9007199254740993, 0.10, -1e3]}', "a: [9007199254740993, 0.10, -1e3]"])
def test_numbers_are_exact(text):
    assert repr(read_source(text).value["a"]) == repr([9007199254740993, Decimal("0.10"), Decimal("-1e3")])


def test_yaml_scalars_and_keys():
    text = 'a: [true, False, null, ~, "1", !!str 2, "\\U0001F600"]\n200: |\n  3\nempty:'
    assert read_source(text).value == {"a": [True, False, None, None, "1", "2", "😀"], "200": "3\n", "empty": None}


def test_aliases_and_merges():
    source = read_source("base: &base\n  a: 1\n  b: 2\ncopy: *base\nmore:\n  b: 3\n  <<: [*base, {c: 4}]")
    assert source.value["copy"] == {"a": 1, "b": 2}
    assert source.value["more"] == {"a": 1, "b": 3, "c": 4}
    assert (source.line("copy"), source.line("more", "a"), source.line("more", "b")) == (4, 2, 6)


@pytest.mark.parametrize(
    "text",
    [
        '{\n\t"name": "a, \\" [b",\n\t"steps": [\n\t\t1,\n\t\t{"key":\n\t\t\t"x"}\n\t]\n}',
        "# note\nname: 'a, \" [b'\nsteps:\n  - 1\n  - key:\n      x\n",
    ],
)
@pytest.mark.parametrize("dress", [str, str.encode, lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode()])
def test_values_and_lines(text, dress):
    source = read_source(dress(text), "file")
    assert source.value == {"name": 'a, " [b', "steps": [1, {"key": "x"}]}
    assert [source.line(*path) for path in (["name"], ["steps"], ["steps", 0], ["steps", 1, "key"])] == [2, 3, 4, 5]
    part = source.at("steps", 1)
    assert (part.value, part.file, part.line("key"), part.line("missing", 3)) == ({"key": "x"}, "file", 5, 5)


def test_a_yaml_file_may_begin_like_json():
    assert read_source('{"a": 1, b: 2}', "a.yaml").value == {"a": 1, "b": 2}
    assert read_source("{a: 1}").value == {"a": 1}


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ('{"a": 1,\n"b": 2,\n}', 3, "not valid JSON"),
        ('{"a": 1,\n"b": ', 2, "ends too soon"),
        ('{"a": 1,\n"b": NaN}', 2, "NaN"),
        ('{"a": 1,\n"b": {{x}}}', 2, "in quotes"),
        ('{"a": {"b": 1,\n"\\u0062": 2}}', 2, "'b' appears twice; the first is on line 1"),
        ("a: 1\nb: 2\na: 3", 3, "'a' appears twice"),
        ("a: 1\nb: {{x.y}}", 2, "in quotes"),
        ("a: 1\nb: {{x.y}} is late", 2, "in quotes"),
        ("a: 1\nb: {url: https://example.com/{{x}}}", 2, "in quotes"),
        ("a: 1\nb: {{{NAME|friend}}}", 2, "in quotes"),
        ("a:\n\tb: 1", 2, "tab"),
        ("a:\n  b: 1\n\tc: 1", 3, "tab"),
        ("a: 1\nb: !autoPay", 2, "'!autoPay'"),
        ("a: 1\nb: ! autoPay", 2, "in quotes"),
        ("a: !!python/name:os.getcwd", 1, "not supported"),
        ("a: 1\n---\nb: 2", 2, "one document"),
        ("a: 1\nb: Note: this", 2, "quote text"),
        ("a: [1,\nb: 2\nc: 3", 3, "begins on line 1"),
        ("a: 1\nb: &b [*b]", 2, "*b"),
        ("a: 1\n[b]: 2", 2, "key must be text"),
        ("a: 1\n<<: 2", 2, "merges"),
        ("a: 1\nb: \x00", 2, "U+0000"),
        ('a: 1\nb: "\\ud800"', 2, "surrogate"),
        ('a: 1\nb: "\\ud83d\\ude00"', 2, "write the character itself"),
        ("a: ééééé\nb: \x00\n\n\n\n", 2, "U+0000"),
        ("a: 1\nb: !%C0%80 x", 2, "not UTF-8"),
        ('a: "\\UFFFFFFFF"', 1, "out of range"),
        ("a: 1\nb: 12e3456", 2, "quote it"),
        ("a: 1\nb: Söhne".encode("cp1252"), 2, "UTF-8"),
        ("a: 1".encode("utf-16"), 1, "UTF-8"),
    ],
)
def test_a_broken_text_gets_its_line_and_cause(text, line, cause):
    problem = refusal(text, "file")
    assert problem.line == line
    assert cause in problem.message


@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"a":', "}"), ("{a: ", "}"), ("- ", "")])
def test_nesting_limit(opening, closing):
    read_source(opening * 64 + "1" + closing * 64)
    for depth in (65, 100_000):
        assert "64" in refusal(opening * depth + "1" + closing * depth).message


def test_aliases_cannot_pass_the_limits():
    wide = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(20))
    deep = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(70))
    assert "aliases" in refusal(wide).message
    assert "64" in refusal(deep).message


def test_size_limit_counts_bytes():
    assert read_source("{}".ljust(MAX_DOCUMENT_BYTES)).value == {}
    assert "2 MB" in refusal(b"{}".ljust(MAX_DOCUMENT_BYTES + 1)).message
    assert "2 MB" in refusal("é" * (MAX_DOCUMENT_BYTES // 2 + 1)).message


def test_a_parsed_value_is_made_exact_and_has_no_lines():
    source = Source.of({"a": (0.1,)})
    assert (source.value, source.line("a", 0)) == ({"a": [Decimal("0.1")]}, None)
    for value in (json.loads("[" * 65 + "]" * 65), float("nan"), "\ud800", object()):
        with pytest.raises(InvalidDocument):
            Source.of(value)


def test_problems_as_text():
    error = InvalidDocument(
        [Problem("m", "a.yaml", 3, "x"), Problem("m", line=3), Problem("m", "a.yaml"), Problem("m")]
    )
    assert str(error) == "a.yaml:3: step 'x': m\nline 3: m\na.yaml: m\nm"
    assert pickle.loads(pickle.dumps(error)).problems == error.problems


PIECES = [
    *"{}[],:-?&*!|>'\"#%@`\\\t\n\r a1",
    ": ",
    "- ",
    "\n  ",
    "---",
    "...",
    "<<",
    "&a ",
    "*a",
    "%YAML 1.",
    "!!",
    "\x85",
]


@seeded(400)
@given(st.lists(st.sampled_from(PIECES), max_size=15).map("".join) | st.binary(), st.sampled_from([None, "a.json"]))
def test_any_text_is_read_or_refused(data, file):
    with suppress(InvalidDocument):
        read_source(data, file)


@pytest.mark.parametrize(
    ("text", "line"),
    [("a:\xa01\nb: 2\n", 1), ("a: 1\nb:\xa02\nc: 3\n", 2), ("a:\n\xa0\xa0b: 1\n", 2), ("a: 1\nb: {c:\xa0d}\n", 2)],
)
def test_a_no_break_space_where_yaml_needs_a_space_is_named(text, line):
    with pytest.raises(InvalidDocument, match=rf"f\.yaml:{line}: .*no-break space"):
        read_source(text, "f.yaml")


def test_a_no_break_space_within_text_is_kept():
    assert read_source('a\xa0b: 5\xa0km\n"\xa0": "x:\xa0y"').value == {"a\xa0b": "5\xa0km", "\xa0": "x:\xa0y"}
