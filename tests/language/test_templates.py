import copy
from decimal import Decimal
from types import MappingProxyType

import pytest

from ensue.language.errors import AbsentError, ExpressionError, LimitError
from ensue.language.templates import MergeText, compile_template
from ensue.language.values import identity

DATA = {
    "total": Decimal("12.50"),
    "none": None,
    "paid": False,
    "tags": ["a", 1],
    "lazy": MappingProxyType({"inner": MappingProxyType({"k": 1})}),
    "sly": "{{total}} {{{NAME}}}",
}


def render(value, data=DATA, **options):
    return compile_template(value, **options).render(data, 0)


def test_a_lone_reference_keeps_its_type_at_any_depth():
    rendered = render({"a": ["{{total}}", "{{ lazy }}", 0.1], "b": "{{none}}", "at": "{{now()}}"})
    assert rendered == {
        "a": [Decimal("12.50"), {"inner": {"k": 1}}, Decimal("0.1")],
        "b": None,
        "at": "1970-01-01T00:00:00Z",
    }
    assert type(rendered["a"][1]["inner"]) is dict


def test_embedded_references_become_text():
    assert render("{{total}}|{{none}}|{{paid}}|{{tags}}|{{lazy.inner}}|{{100 / 0.1}}") == (
        '12.50||false|["a",1]|{"k":1}|1000'
    )


def test_values_are_not_expanded_again():
    assert render("{{sly}}!") == "{{total}} {{{NAME}}}!"
    assert render("{{sly}}", merge_tags=True).fill({}.__getitem__) == DATA["sly"]
    assert render("{{sly}} {{{A}}}", merge_tags=True).fill({"A": "{{{A}}}"}.__getitem__) == DATA["sly"] + " {{{A}}}"


def test_braces_that_are_not_references():
    assert render("@media x{a{b:c}} {{paid}}") == "@media x{a{b:c}} false"
    assert render('{"n":{{total}}}') == '{"n":12.50}'
    assert render("{{ '{{' }}x{{ '}}' }}") == "{{x}}"
    assert render("{{ {a: {b: 1}} }}") == {"a": {"b": 1}}


def test_absence_fails_unless_provided_for():
    with pytest.raises(AbsentError, match=r"lazy\.outer is absent.*line 2, column 3"):
        render("Hello\n{{lazy.outer}}")
    assert render("{{lazy.outer ?? 'x'}}{{gone?.a}}") == "x"


@pytest.mark.parametrize(
    ("escape", "template", "value", "expected"),
    [
        ("html", "<b>{{v}}</b>", "<i a='1'>&", "<b>&lt;i a=&#x27;1&#x27;&gt;&amp;</b>"),
        ("html", "{{v}}", "<", "&lt;"),
        ("header", "Re: {{v}}\n", "a\r\nBcc: b", "Re: a  Bcc: b "),
        ("header", "{{v}}", "a\u2028b", "a b"),
        ("url", "https://example.com/{{v}}", "a/b?c@d é", "https://example.com/a%2Fb%3Fc%40d%20%C3%A9"),
        ("url", "https://example.com/a/{{v}}", "..", "https://example.com/a/%2E%2E"),
        ("url", "{{v}}/x?q={{v}}", "https://example.com", "https://example.com/x?q=https%3A%2F%2Fexample.com"),
        ("slack", "*{{v}}*", "<!channel> & 'co'", "*&lt;!channel&gt; &amp; 'co'*"),
        ("slack", "{{v}}", "<!here>", "&lt;!here&gt;"),
        ("soql", "Name = '{{v}}'", "O'Neil\\", "Name = 'O\\'Neil\\\\'"),
        ("csv", "1,{{v}}", '=A1,"x"', '1,"\'=A1,""x"""'),
        ("csv", "1,{{v}}", "-5.00", "1,-5.00"),
    ],
)
def test_escaping(escape, template, value, expected):
    assert render(template, {"v": value}, escape=escape) == expected


def test_merge_tags_wait_for_fill():
    text = render("{{{A|x}}},{{{B|x}}},{{{C|x}}},{{{D|x}}},{{{E|x}}},{{{B}}},{{{ F }}}", merge_tags=True, escape="html")
    assert isinstance(text, MergeText)
    assert text.startswith("{{{A|x}}},")
    values = {"B": None, "C": "", "D": 0, "E": False, "F": "<"}
    assert copy.deepcopy(text).fill(values.__getitem__) == "x,x,x,0,false,,&lt;"


def test_a_merge_tag_without_value_or_fallback_is_absent():
    with pytest.raises(AbsentError) as raised:
        render("{{{PLAN}}}", merge_tags=True).fill({}.__getitem__)
    assert raised.value.path == "PLAN"


@pytest.mark.parametrize(
    ("text", "message"),
    [("{{{X}}}", "only works in a message"), ("a {{b", "never closed"), ("{{}}", "empty"), ("{{a} b", "closed with")],
)
def test_malformed_text(text, message):
    with pytest.raises(ExpressionError, match=message):
        compile_template(text)


def test_what_a_template_says_of_itself():
    assert compile_template({"a": ["x", 1]}).is_constant
    assert not compile_template("{{{X}}}", merge_tags=True).is_constant
    assert compile_template("{{a.b}}").is_lone
    assert not compile_template(["{{a.b}}"]).is_lone
    assert compile_template(["{{a.b}} {{c}}", "{{c}}"]).references == ((("a", "b"), True), (("c",), True))


def test_output_is_bounded_across_references():
    with pytest.raises(LimitError):
        render("{{big}} " * 100, {"big": "x" * 1_000_000})


def test_identity():
    assert identity(5) == identity(5.0) == identity(Decimal("5.00")) == identity("5") == "5"
    assert identity(Decimal("1E+2")) == "100"
    assert identity(10**40 + 1) != identity(10**40)
    assert identity("007") != identity("7")
    assert identity(True) != identity(1)
    assert identity({"a": 1, "b": [2]}) == identity({"b": ["2"], "a": Decimal("1.0")})
