import json
from base64 import b64encode

import pytest
import trustme
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding

from ensue.engine.upkeep import apply_retention
from ensue.features.messaging.deliverability.tables import SeenReport
from ensue.outbound.transports import HttpResponse
from tests.features.deliverability.support import ANA, reported, send_mail, suppressed

TOPIC = "arn:aws:sns:eu-west-1:123456789012:bounces"
HOST = "https://sns.eu-west-1.amazonaws.com"
CERTIFICATE = f"{HOST}/SimpleNotificationService-0a1b.pem"
SUBSCRIBE = f"{HOST}/?Action=ConfirmSubscription&TopicArn={TOPIC}&Token=abc"
AUTHORITY = trustme.CA(key_type=trustme.KeyType.RSA)
KEY = serialization.load_pem_private_key(AUTHORITY.private_key_pem.bytes(), None)
SIGNED = ("Message", "MessageId", "Subject", "SubscribeURL", "Timestamp", "Token", "TopicArn", "Type")


class Sns:
    """Stands in for the HTTP transport, so that no request is really made, and posts as the topic would."""

    def __init__(self, world, url):
        self.world, self.url, self.asked = world, url, []
        self.answer = HttpResponse(200, {}, AUTHORITY.cert_pem.bytes())

    async def request(self, request):
        self.asked.append(request.url)
        return self.answer

    async def close(self):
        pass

    async def post(self, message, *, expect=200, afterwards=None, **fields):
        fields = {
            "Type": "Notification",
            "MessageId": "1",
            "TopicArn": TOPIC,
            "Message": message if isinstance(message, str) else json.dumps(message),
            "Timestamp": "2027-03-01T09:00:00.000Z",
            "SignatureVersion": "2",
            "SigningCertURL": CERTIFICATE,
            **fields,
        }
        text = "".join(f"{name}\n{fields[name]}\n" for name in SIGNED if fields.get(name) is not None)
        digest = hashes.SHA1() if fields["SignatureVersion"] == "1" else hashes.SHA256()
        fields["Signature"] = b64encode(KEY.sign(text.encode(), padding.PKCS1v15(), digest)).decode()
        headers = {"authorization": "", "content-type": "text/plain"}
        response = await self.world.http.post(
            self.url, content=json.dumps(fields | (afterwards or {})), headers=headers
        )
        assert response.status_code == expect, response.text
        return response.json()


@pytest.fixture
async def sns(world, smtp):
    await world.api("PUT", "/connections/ses", {"kind": "ses_reports", "settings": {"topic_arn": TOPIC}})
    [found] = (await world.api("GET", "/report-urls"))["data"]
    world.engine.services.transports.http = stand_in = Sns(world, found["url"])
    return stand_in


def about(message_id):
    headers = [{"name": "Message-ID", "value": message_id}] if message_id else []
    return {"messageId": "0102-ses", "headers": headers, "commonHeaders": {"messageId": "0102-ses"}}


def bounce(*addresses, message_id=None, kind="Permanent", status="5.1.1"):
    recipients = [{"emailAddress": address, "status": status} for address in addresses]
    details = {"bounceType": kind, "bouncedRecipients": recipients}
    return {"notificationType": "Bounce", "mail": about(message_id), "bounce": details}


def complaint(feedback):
    details = {"complainedRecipients": [{"emailAddress": ANA}], "complaintFeedbackType": feedback}
    return {"eventType": "Complaint", "mail": about(None), "complaint": details}


@pytest.mark.parametrize("fields", [{"SignatureVersion": "1", "Subject": None}, {"Subject": "Événement"}])
async def test_a_hard_bounce_suppresses_and_marks_the_message_once(world, smtp, sns, fields):
    report = bounce("Ana <ANA@example.com>", message_id=await send_mail(world, smtp))
    assert await sns.post(report, **fields) == {"duplicate": False, "suppressed": 1, "messages": 1}
    await world.send(email=ANA)
    assert (await suppressed(world), len(smtp.messages)) == ({ANA: "bounce"}, 1)
    await world.api("DELETE", f"/suppressions/{ANA}")
    assert (await sns.post(report, **fields))["duplicate"]
    assert (await suppressed(world), await reported(world), sns.asked) == ({}, ["email.bounced"], [CERTIFICATE])


async def test_a_complaint_without_our_header_goes_to_the_latest_message(world, smtp, sns):
    message_id = await send_mail(world, smtp)
    await sns.post({"eventType": "Delivery", "mail": about(message_id), "delivery": {"recipients": [ANA]}})
    await sns.post(complaint("abuse"), MessageId="2")
    assert await suppressed(world) == {ANA: "complaint"}
    assert await reported(world) == ["email.delivered", "email.complained"]


async def test_a_bounce_of_another_programs_mail_suppresses_but_marks_nothing(world, smtp, sns):
    await send_mail(world, smtp)
    await sns.post(bounce(ANA, "no address", "bo@bücher.example", message_id="<1@elsewhere.example>"))
    assert (set(await suppressed(world)), await reported(world)) == ({ANA, "bo@bücher.example"}, [])


async def test_soft_bounces_policy_bounces_and_not_spam_suppress_nobody(world, smtp, sns):
    await send_mail(world, smtp)
    harmless = bounce(ANA, kind="Transient"), bounce(ANA, kind="Undetermined"), complaint("not-spam"), "Hello", [1]
    for number, report in enumerate(harmless):
        await sns.post(report, MessageId=str(number))
    assert await reported(world) == []
    await sns.post(bounce(ANA, status="5.7.1"))
    assert (await suppressed(world), await reported(world)) == ({}, ["email.bounced"])


async def test_only_the_topics_own_subscription_is_confirmed(sns):
    fields = {"Type": "SubscriptionConfirmation", "Token": "abc", "SubscribeURL": SUBSCRIBE}
    await sns.post("Visit", expect=401, **fields | {"TopicArn": TOPIC + "2"})
    await sns.post("Visit", expect=401, **fields | {"SubscribeURL": "https://elsewhere.example/?Action=x"})
    await sns.post("Visit", expect=401, afterwards={"Token": "other"}, **fields)
    await sns.post("Gone", **fields | {"Type": "UnsubscribeConfirmation"})
    assert sns.asked == [CERTIFICATE]
    await sns.post("Visit", **fields)
    assert sns.asked == [CERTIFICATE, SUBSCRIBE]


async def test_a_certificate_from_anywhere_else_is_not_fetched(world, sns):
    for url in (
        CERTIFICATE.replace("https", "http"),
        CERTIFICATE.replace("eu-west-1", "us-east-1"),
        f"{HOST}.elsewhere.example/a.pem",
        f"{HOST}@elsewhere.example/a.pem",
        f"{HOST}:8443/a.pem",
        f"{HOST}/?Action=x&a.pem",
    ):
        await sns.post(bounce(ANA), expect=401, SigningCertURL=url)
    for topic in ("bounces", TOPIC.replace("eu-west-1", "s3-us-west-2"), TOPIC.replace("eu-west-1", "a.example/")):
        await world.api("PUT", "/connections/x", {"kind": "ses_reports", "settings": {"topic_arn": topic}}, expect=422)
    assert not sns.asked


async def test_a_changed_or_malformed_message_is_refused(world, sns):
    for change in ({"Message": json.dumps(bounce("bo@example.com"))}, {"Signature": "é"}, {"SignatureVersion": "1"}):
        await sns.post(bounce(ANA), expect=401, afterwards=change)
    await sns.post(bounce(ANA), expect=422, SignatureVersion="3")
    await sns.post(bounce(ANA) | {"bounce": 1}, expect=422)
    await sns.post(bounce(ANA), expect=400, afterwards={"Subject": "\ud800"})
    assert "Raw message delivery" in (await world.http.post(sns.url, json=bounce(ANA))).text
    assert await suppressed(world) == {}


async def test_without_the_certificate_the_report_is_asked_for_again(world, sns):
    working = sns.answer
    for sns.answer in (HttpResponse(302, {}, working.body), HttpResponse(200, {}, b"<html>")):
        await sns.post(bounce(ANA), expect=503)
    sns.answer = working
    assert (await sns.post(bounce(ANA)))["suppressed"] == 1


async def test_retention_forgets_old_reports_but_not_the_suppression(world, sns):
    await sns.post(bounce(ANA))
    await world.advance("91 days")
    await sns.post(bounce(ANA), MessageId="2")
    await apply_retention(world.engine)
    assert len(await world.engine.read(lambda tx: tx.fetch(SeenReport, [(1,)]))) == 1
    assert await suppressed(world) == {ANA: "bounce"}
