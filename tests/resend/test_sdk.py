"""The official package, unmodified, against a real server."""

import pytest
import resend
from resend.exceptions import MissingApiKeyError, MissingRequiredFieldsError, ResendError, ValidationError

from tests.support.server import eventually

SENDER = "Shop <hello@example.com>"


@pytest.fixture(autouse=True)
def pointed_at_ensue(server, monkeypatch):
    monkeypatch.setattr(resend, "api_url", f"{server.url}/resend")
    monkeypatch.setattr(resend, "api_key", server.key)


def test_it_builds_an_automation_sends_an_event_and_reads_the_run(mailserver):
    segment = resend.Segments.create({"name": "Customers"})["id"]
    topic = resend.Topics.create({"name": "Tips", "default_subscription": "opt_out"})["id"]
    resend.ContactProperties.create({"key": "plan", "type": "string", "fallback_value": "free"})
    ada = {"email": "ada@example.org", "first_name": "Ada", "properties": {"plan": "pro"}}
    contact = resend.Contacts.create(ada)["id"]
    content = {"subject": "Hello {{{NAME}}}", "html": "<p>{{{NAME}}} has {{{SEATS}}} seats {{as typed}}</p>"}
    variables = [{"key": "NAME", "type": "string"}, {"key": "SEATS", "type": "number", "fallback_value": 1}]
    template = resend.Templates.create({"name": "Welcome", "from": SENDER, **content, "variables": variables})["id"]
    resend.Templates.publish(template)
    resend.Events.create({"name": "user/created", "schema": {"seats": "number"}})
    values = {"NAME": {"var": "contact.first_name"}, "SEATS": {"var": "event.seats"}}
    is_pro = {"type": "rule", "field": "contact.properties.plan", "operator": "eq", "value": "pro"}
    steps = [
        {"key": "start", "type": "trigger", "config": {"event_name": "user/created"}},
        {"key": "is pro?", "type": "condition", "config": is_pro},
        {"key": "join", "type": "add_to_segment", "config": {"segment_id": segment}},
        {"key": "tips", "type": "topic_update", "config": {"topic_id": topic, "subscription": "opt_in"}},
        {"key": "email", "type": "send_email", "config": {"template": {"id": template, "variables": values}}},
        {"key": "later", "type": "delay", "config": {"duration": "1 day"}},
    ]
    connections = [
        {"from": "start", "to": "is pro?", "type": "default"},
        {"from": "is pro?", "to": "join", "type": "condition_met"},
        {"from": "is pro?", "to": "later", "type": "condition_not_met"},
        {"from": "join", "to": "tips", "type": "default"},
        {"from": "tips", "to": "email", "type": "default"},
    ]
    sent = {"name": "Welcome: pro!", "status": "enabled", "steps": steps, "connections": connections}
    automation = resend.Automations.create(sent)["id"]
    assert sent.items() <= resend.Automations.get(automation).items()

    for _ in range(2):
        event = {"event": "user/created", "contact_id": contact, "payload": {"seats": 3}}
        assert resend.Events.send(event, {"idempotency_key": "sign-up"})["event"] == "user/created"
    eventually(lambda: resend.Automations.Runs.list(automation, {"status": "completed"})["data"])
    [listed] = resend.Automations.Runs.list(automation)["data"]
    run = resend.Automations.Runs.get(automation, listed["id"])
    statuses = {step["key"]: step["status"] for step in run["steps"]}
    assert statuses == {step["key"]: "completed" for step in steps} | {"later": "skipped"}
    [mail] = mailserver.messages
    assert mail.subject == "Hello Ada" and "<p>Ada has 3 seats {{as typed}}</p>" in mail.html
    assert [each["id"] for each in resend.Contacts.list(segment_id=segment)["data"]] == [contact]
    assert [each["subscription"] for each in resend.Contacts.Topics.list(contact_id=contact)["data"]] == ["opt_in"]

    resend.Automations.update({"automation_id": automation, "name": "Renamed"})
    copy = resend.Automations.duplicate(automation)["id"]
    assert resend.Automations.stop(automation)["status"] == "disabled"
    assert resend.Automations.remove(automation)["deleted"]
    assert [(each["id"], each["name"]) for each in resend.Automations.list()["data"]] == [(copy, "Renamed (copy)")]
    resend.Events.update({"identifier": "user/created", "schema": None})
    assert resend.Events.get("user/created")["schema"] is None
    assert resend.Events.remove("user/created")["deleted"] and resend.Events.list()["data"] == []


def test_it_manages_the_audience_templates_and_domains():
    email = "a/b+c@example.org"
    segment = resend.Segments.create({"name": "Old"})["id"]
    topic = resend.Topics.create({"name": "News", "default_subscription": "opt_in"})["id"]
    choices = [{"id": topic, "subscription": "opt_out"}]
    contact = resend.Contacts.create({"email": email, "segments": [{"id": segment}], "topics": choices})["id"]
    resend.Segments.update(segment, {"name": "New"})
    resend.Topics.update(topic, {"description": "Monthly"})
    assert resend.Topics.get(topic)["description"] == "Monthly"
    assert [each["name"] for each in resend.Contacts.Segments.list({"email": email})["data"]] == ["New"]
    assert resend.Contacts.Topics.list(email=email)["data"][0]["subscription"] == "opt_out"
    resend.Contacts.Topics.update({"email": email, "topics": [{"id": topic, "subscription": "opt_in"}]})
    assert resend.Contacts.Topics.list(email=email)["data"][0]["subscription"] == "opt_in"
    assert resend.Contacts.Segments.remove({"contact_id": contact, "segment_id": segment})["deleted"]
    resend.Contacts.Segments.add({"contact_id": contact, "segment_id": segment})

    seats = resend.ContactProperties.create({"key": "seats", "type": "number"})["id"]
    resend.ContactProperties.update({"id": seats, "fallback_value": 1})
    resend.Contacts.update({"email": email, "last_name": "Byron", "properties": {"city": "London"}})
    properties = {"seats": {"value": 1, "type": "number"}, "city": {"value": "London", "type": "string"}}
    assert resend.Contacts.get(email=email)["properties"] == properties
    assert resend.ContactProperties.remove(seats)["deleted"] and resend.ContactProperties.list()["data"] == []
    resend.Contacts.update({"audience_id": segment, "id": contact, "first_name": "Ada"})
    assert resend.Contacts.get(audience_id=segment, id=contact)["first_name"] == "Ada"
    resend.Contacts.remove(audience_id=segment, id=contact)
    assert resend.Contacts.list(audience_id=segment)["data"] == [] and resend.Contacts.list()["data"]
    assert resend.Contacts.remove(email=email)["deleted"] and resend.Contacts.list()["data"] == []
    assert resend.Segments.remove(segment)["deleted"] and resend.Topics.remove(topic)["deleted"]

    resend.Suppressions.add({"email": email})
    resend.Suppressions.Batch.add({"emails": ["b@example.org", "c@example.org"]})
    assert resend.Suppressions.get(email)["origin"] == "manual" and resend.Suppressions.remove(email)["deleted"]
    assert len(resend.Suppressions.Batch.remove({"emails": ["b@example.org", "z@example.org"]})["data"]) == 1
    assert [each["email"] for each in resend.Suppressions.list({"origin": "manual"})["data"]] == ["c@example.org"]

    template = resend.Templates.create({"name": "Hi", "alias": "hi", "html": "<p>{{x}}</p>"})["id"]
    resend.Templates.publish("hi")
    resend.Templates.update({"id": template, "subject": "Hi", "reply_to": "help@example.com"})
    shown = resend.Templates.get("hi")
    assert (shown["html"], shown["reply_to"]) == ("<p>{{x}}</p>", ["help@example.com"])
    assert shown["status"] == "published" and shown["has_unpublished_versions"]
    resend.Templates.duplicate(template)
    assert resend.Templates.remove(template)["deleted"]
    assert [each["status"] for each in resend.Templates.list()["data"]] == ["draft"]

    domain = resend.Domains.create({"name": "shop.example", "region": "eu-west-1"})
    assert domain["status"] == "not_started" and [record["record"] for record in domain["records"]] == ["DKIM"]
    resend.Domains.update({"id": domain["id"], "open_tracking": True})
    assert resend.Domains.get(domain["id"])["open_tracking"] is True
    with pytest.raises(ValidationError, match="TLS"):
        resend.Domains.update({"id": domain["id"], "tls": "enforced"})
    assert resend.Domains.remove(domain["id"])["deleted"] and resend.Domains.list()["data"] == []


def test_it_sends_an_email_once_and_raises_its_own_errors(mailserver, monkeypatch):
    email = {"from": SENDER, "to": "ada@example.org", "subject": "A {{b}}", "html": "<b>Tom &amp; {{{Jerry}}}</b>"}
    [email_id] = {resend.Emails.send(email, {"idempotency_key": "receipt/1"})["id"] for _ in range(2)}
    eventually(lambda: resend.Emails.get(email_id)["last_event"] == "sent")
    [mail] = mailserver.messages
    assert mail.subject == email["subject"] and email["html"] in mail.html
    assert [each["to"] for each in resend.Emails.list()["data"]] == [["ada@example.org"]]

    with pytest.raises(ValidationError, match="attachments"):
        resend.Emails.send({**email, "attachments": [{"filename": "a.txt", "content": "YQ=="}]})
    with pytest.raises(ValidationError, match="not verified") as unverified:
        resend.Emails.send({**email, "from": "a@elsewhere.example"})
    with pytest.raises(MissingRequiredFieldsError):
        resend.Segments.create({})
    with pytest.raises(ResendError) as missing:
        resend.Contacts.get(email="nobody@example.org")
    assert (unverified.value.code, missing.value.code, missing.value.error_type) == (403, 404, "not_found")
    monkeypatch.setattr(resend, "api_key", "re_wrong")
    with pytest.raises(ValidationError, match="not known"):
        resend.Segments.list()
    monkeypatch.setattr(resend, "api_key", "")
    with pytest.raises(MissingApiKeyError):
        resend.Segments.list()
