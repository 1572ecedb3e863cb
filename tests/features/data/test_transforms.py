from decimal import Decimal

from ensue.features.data.text_operations import OPERATIONS
from tests.support.steps import call, step, trigger

RESULTS = [
    ("upper", "straße", {}, "STRASSE"),
    ("lower", "ÀB", {}, "àb"),
    ("title", "ann's SHOP-front", {}, "Ann's Shop-Front"),
    ("capitalize", "hello NASA", {}, "Hello NASA"),
    ("trim", " a\n", {}, "a"),
    ("trim", None, {}, ""),
    ("replace", "a.b.c", {"find": "."}, "abc"),
    ("split", "a,,b", {"separator": ","}, ["a", "", "b"]),
    ("truncate", "abcdef", {"length": 4, "ending": "…"}, "abc…"),
    ("truncate", "abcd", {"length": 4, "ending": "…"}, "abcd"),
    ("pad_start", 42, {"length": 5, "fill": "0"}, "00042"),
    ("pad_end", "a", {"length": 3}, "a  "),
    ("slugify", " Søren's Café — №1 Йога! ", {}, "sorens-cafe-no1-йога"),
    ("regex_extract", "é INV-12, INV-7", {"pattern": r"INV-(\d+)"}, "12"),
    ("regex_extract", "none", {"pattern": r"\d"}, None),
    ("regex_replace", "é 12 b", {"pattern": r"(?P<n>\d)(\d)", "replacement": "$$$2${n}"}, "é $21 b"),
    ("strip_html", "<style>p{}</style><![x]><p>A &amp; <b>B</b></p>1 < 2<br>R&D", {}, "A & B\n1 < 2\nR&D"),
    ("url_encode", "a b/é", {}, "a%20b%2F%C3%A9"),
    ("url_decode", "a+b%2F%C3%A9", {}, "a b/é"),
    ("base64_encode", "é", {}, "w6k="),
    ("base64_decode", "w6k", {}, "é"),
    ("hash", "abc", {"algorithm": "md5"}, "900150983cd24fb0d6963f7d28e17f72"),
]
REFUSALS = [
    ("replace", "a", {}, "needs 'find'"),
    ("replace", "a" * 2000, {"find": "a", "replacement": "b" * 2000}, "longer than the limit"),
    ("pad_end", "a", {"length": 10**12}, "longer than the limit"),
    ("upper", "a" * 300_000, {}, "longer than the limit"),
    ("regex_replace", "a" * 20_000, {"pattern": "a"}, "matches more often"),
    ("regex_replace", "a", {"pattern": "a", "replacement": "$1"}, "no group 1"),
    ("base64_decode", "a!", {}, "not base64"),
    ("base64_decode", "/w==", {}, "not UTF-8"),
]


async def run_each(world, cases):
    configs = ({"operation": operation, "text": text, **options} for operation, text, options, _ in cases)
    steps = [step(f"s{n}", "transform_text", config, on_error="continue") for n, config in enumerate(configs)]
    await world.apply(trigger(), *steps)
    await world.send()
    outputs = {found["key"]: found["outputs"] for found in (await world.run())["steps"]}
    return [outputs[each["key"]] for each in steps]


async def test_transform_builds_outputs_that_keep_their_types(world):
    outputs = {"total": "{{trigger.price * 3}}", "who": {"name": "Dr {{trigger.name}}"}}
    read = ["{{shape.outputs.total}}", "{{shape.outputs.who.name}}"]
    await world.apply(trigger(), step("shape", "transform", {"outputs": outputs}), call("after", read))
    await world.send("go", {"price": Decimal("0.10"), "name": "No"})
    assert world.bodies == [[Decimal("0.30"), "Dr No"]]


async def test_every_text_operation(world):
    assert {case[0] for case in RESULTS} == set(OPERATIONS)
    outputs = await run_each(world, RESULTS)
    assert [each["result"] for each in outputs] == [case[-1] for case in RESULTS]
    assert (outputs[13]["matches"], outputs[13]["groups"]) == (["12", "7"], {"0": "INV-12", "1": "12"})


async def test_what_cannot_be_done_names_its_cause(world):
    for outputs, case in zip(await run_each(world, REFUSALS), REFUSALS, strict=True):
        assert case[-1] in outputs["error"]["message"]


async def test_a_bad_pattern_is_refused_when_applied(world):
    find = step("find", "transform_text", {"operation": "regex_extract", "text": "a", "pattern": "(?=a)"})
    assert "RE2" in str(await world.api("POST", "/automations", {"name": "a", "steps": [trigger(), find]}, expect=422))
