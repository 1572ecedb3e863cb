from tests.support.steps import call, step, trigger

PAIRS = [{"source": "Prénom", "target": "first"}, {"source": "a.b, c", "target": "other"}]
PLAIN = 'source,target\nPrénom,first\n"a.b, c",other\n'
SAVED_AS = [
    "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "sep=;\nCRM fields, v2;;\n;;\nSource Field;TARGET_FIELD;Notes\nPrénom;first;x\n\n;;\na.b, c;other\n",
    "To\tFrom\r first \tPrénom\rother\ta.b, c",
    PLAIN + "source,target\nPrénom,first\n",
]
REFUSED = [
    (b"a,b\n", "needs a header row"),
    (b"source,target\n", "no row with both"),
    (b"source,target\na,x\nb,x\n", "Lines 2 and 3"),
    (b"source,target\na,b,c\n", "Line 2 has more cells"),
    (b'source,target\na,"b\nc,d\n', "line 2"),
    (PLAIN.encode("cp1252"), "give its encoding"),
]


async def upload(world, content, **query):
    return (await world.http.put("/mappings/crm", content=content, params=query)).json()


async def test_files_are_read_as_people_save_them(world):
    for text in (PLAIN, *SAVED_AS):
        assert (await upload(world, text.encode()))["pairs"] == PAIRS
    assert (await upload(world, PLAIN.encode("utf-16"), encoding="utf-16"))["pairs"] == PAIRS
    assert (await upload(world, (PLAIN + "unused,\n").encode()))["skipped_lines"] == [4]


async def test_a_bad_file_is_refused_with_its_cause_and_changes_nothing(world):
    await upload(world, PLAIN.encode())
    for content, cause in REFUSED:
        assert cause in (await upload(world, content))["detail"]
    assert (await world.api("GET", "/mappings/crm"))["pairs"] == PAIRS


async def test_a_mapping_renames_fields_literally(world):
    await upload(world, PLAIN.encode())
    config = {"mapping": "crm", "record": "{{trigger.record}}", "keep_unmapped": "{{trigger.keep}}"}
    read = ["{{mapped.outputs.record}}", "{{mapped.outputs.missing}}"]
    await world.apply(trigger(), step("mapped", "apply_mapping", config), call("tell", read))
    await world.send("go", {"record": {"a.b, c": None, "x": 1}, "keep": False})
    await world.send("go", {"record": {"Prénom": "Zoé", "x": 1}, "keep": True})
    assert world.bodies == [[{"other": None}, ["Prénom"]], [{"first": "Zoé", "x": 1}, ["a.b, c"]]]


async def test_turning_on_is_refused_while_the_mapping_is_missing(world):
    await upload(world, PLAIN.encode())
    await world.api("DELETE", "/mappings/crm")
    document = {"name": "flow", "steps": [trigger(), step("mapped", "apply_mapping", {"mapping": "crm", "record": {}})]}
    assert "no mapping 'crm'" in str(await world.api("POST", "/automations", document, on=True, expect=409))
