import pytest

from tests.support.steps import step

FAILED = {"key": "failed", "type": "trigger", "config": {"event_name": "payment_failed"}}


def document(*steps, **more):
    return {"name": "flow", "steps": [FAILED, *steps], **more}


def lookup(key):
    return step(key, "get_invoice", {"invoiceId": "{{trigger.invoiceId}}"})


def pause(key, duration="1 day"):
    return step(key, "delay", {"duration": duration})


async def test_a_save_based_on_an_older_version_is_refused(world):
    async def save(duration, based_on, **options):
        body = document(pause("wait", duration))
        return await world.api("POST", "/automations", body, based_on=based_on, **{"draft": True, **options})

    assert (await save("1 day", 0, draft=False))["version"] == 1
    await save("2 days", 0, expect=409)
    assert (await save("2 days", 1))["version"] == 2
    assert "is at version 2" in (await save("3 days", 1, expect=409))["detail"]
    assert (await save("1 day", 2))["version"] == 3  # back to what is active, which replaces the draft


class TestQuestions:
    @pytest.fixture
    def database_url(self, tmp_path):
        return f"sqlite:///{tmp_path}/ensue.db"

    async def test_only_what_can_be_read_at_a_step_is_offered(self, world):
        branch = step("if", "condition", {"condition": "amount > 1"}) | {"then": [lookup("yes")], "else": [pause("no")]}
        loop = step("each", "for_each", {"items": [1]}) | {"steps": [lookup("inner")]}
        draft = document(lookup("look-up"), branch, loop, pause("last"))

        async def offered(**query):
            found = await world.api("POST", "/drafts/references", draft, **query)
            return {offer["expression"]: offer for offer in found["data"]}

        at_no, inner, last = [await offered(step=key) for key in ("no", "inner", "last")]
        assert {'steps["look-up"].output.amountDue', "invoice.status", "contact.email"} <= at_no.keys()
        assert not {"yes.outputs.status", "no.outputs.until", "item", "job.status", "email.opened"} & at_no.keys()
        assert {"item", "yes.outputs.status"} <= inner.keys()
        assert "each.outputs.count" in last and not {"item", "inner.outputs.status"} & last.keys()
        assert "email.opened" in await offered(step="if")
        assert {offer["origin"] for offer in (await offered(step="failed")).values()} == {"trigger", "record"}
        assert "paid" in (await offered(event="invoice_status_updated"))["event.status"]["choices"]
        assert "gt" in last["trigger.amount"]["operators"] and "contains" not in last["trigger.amount"]["operators"]

    async def test_problems_name_their_step_and_say_whether_a_draft_can_be_saved(self, world):
        lacking = await world.api("POST", "/drafts/check", document({"key": "wait", "type": "delay"}))
        assert lacking["can_save"] and [problem["step"] for problem in lacking["problems"]] == ["wait"]
        for unfit in (pause("wait", "soon"), {"key": "no_type"}):
            assert not (await world.api("POST", "/drafts/check", document(unfit)))["can_save"]

    async def test_an_email_is_previewed_with_examples(self, world):
        body = "{{{FIRST_NAME}}} owes {{money(found.outputs.amountDue, trigger.inputs.currency)}}"
        draft = document(lookup("found"), step("mail", "send_email", {"subject": "{{trigger.nothing}}", "body": body}))
        mail = await world.api("POST", "/drafts/email", draft, step="mail")
        assert (mail["text"], mail["subject"]) == ("Alex owes $120.50", "{{trigger.nothing}}")
        assert "'subject' is shown as written" in mail["notes"][0]
        await world.api("POST", "/drafts/email", draft, step="found", expect=422)

    async def test_the_next_occurrences_of_a_schedule(self, world):
        weekly = {"schedule": {"calendar": {"dayOfWeek": 2, "hour": 9}}, "timezone": "America/New_York"}
        times = (await world.api("POST", "/drafts/schedule", weekly))["data"]
        assert [time[5:13] for time in times[:3]] == ["03-02T14", "03-09T14", "03-16T13"]
        await world.api("POST", "/drafts/schedule", weekly | {"timezone": "Mars"}, expect=422)

    async def test_the_catalog_marks_secrets(self, world):
        [smtp] = [kind for kind in (await world.api("GET", "/catalog"))["connections"] if kind["name"] == "smtp"]
        shown = world.engine.services.catalog.connections["smtp"].shown
        assert {field["name"] for field in smtp["fields"] if not field.get("secret")} == set(shown)
