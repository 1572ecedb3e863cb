"""The routes that only the web app's customer, record and template pages need."""

from tests.features.transfer.test_importing import upload


async def read(world, path, **query):
    response = await world.http.get(path, params=query)
    assert response.status_code == 200, response.text
    return response.json()


async def test_contacts_are_found_by_the_start_of_their_address_a_page_at_a_time(world):
    await upload(world, "email\nbo@example.com\nanna@example.com\na_n@example.com\nana@example.com\nam@example.com\n")
    first = await read(world, "/contacts", search=" AN", limit=1)
    rest = await read(world, "/contacts", search="an", cursor=first["next"])
    assert [contact["email"] for contact in first["data"] + rest["data"]] == ["ana@example.com", "anna@example.com"]
    assert [contact["email"] for contact in (await read(world, "/contacts", search="a_"))["data"]] == [
        "a_n@example.com"
    ]
    assert (await world.http.get("/contacts", params={"search": "a\0"})).status_code == 422


async def test_a_file_of_several_chunks_is_imported_and_listed_by_customer(world):
    rows = "".join(f"E{n},{'ana' if n < 6 else 'bo'}@example.com,sent,10.50\n" for n in range(1002))
    file = f"Ref,Email,Status,Total\n{rows}E0,bo@example.com,sent,1\n"
    reading = {"map": "Ref=id", "default": "currency=USD"}
    preview = await upload(world, file, "/records/estimate/import/preview", **reading)
    assert preview["rows"][0]["record"]["currency"] == "USD"
    assert (await read(world, "/records/estimate"))["data"] == []

    report = await upload(world, file, "/records/estimate/import/file", **reading)
    assert (report["created"], [row["line"] for row in report["rejections"]]) == (1002, [1004])
    [group] = (await read(world, "/contacts/ana@example.com/records"))["data"]
    assert (group["kind"], len(group["data"]), group["has_more"]) == ("estimate", 5, True)
    assert len((await read(world, "/records/estimate", contact=group["data"][0]["contactId"]))["data"]) == 6


async def test_a_template_is_previewed_with_fallbacks_and_escaping(world):
    template = {
        "subject": "{{{FIRST_NAME}}}, {{{code}}} {{{size|any}}}",
        "html": "<b>{{{plan}}}</b>",
        "variables": [{"key": "plan", "fallback_value": "<free>"}],
    }
    sample = (await world.http.post("/templates/preview", json=template)).json()
    assert sample == {"subject": "Ana, [code] any", "html": "<b>&lt;free&gt;</b>", "text": None}
    assert "two braces" in (await world.http.post("/templates/preview", json={"html": "a {{x}}"})).json()["detail"]
