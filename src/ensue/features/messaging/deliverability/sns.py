"""Amazon SNS over HTTPS: checking that a message came from one topic, and confirming the subscription to it."""

import re
from base64 import b64decode
from typing import Literal

from cachetools import TTLCache
from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.padding import PKCS1v15
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPublicKey
from cryptography.hazmat.primitives.hashes import SHA1, SHA256
from msgspec import Struct, field

from ensue.catalog.outcomes import Fault
from ensue.features.messaging.deliverability.declarations import sns_host
from ensue.outbound.transports import Http, HttpRequest
from ensue.routing.caller import Unauthenticated

_TIMEOUT_S = 10
_KEY_MEMORY_S = 3600


class Envelope(Struct, rename="pascal"):
    type: Literal["Notification", "SubscriptionConfirmation", "UnsubscribeConfirmation"]
    message: str
    message_id: str
    timestamp: str
    topic_arn: str
    signature: str
    signature_version: Literal["1", "2"]
    certificate_url: str = field(name="SigningCertURL")
    subscribe_url: str | None = field(name="SubscribeURL", default=None)
    subject: str | None = None
    token: str | None = None

    @property
    def signed_text(self) -> bytes:
        fields: dict[str, str | None] = {
            "Message": self.message,
            "MessageId": self.message_id,
            "Timestamp": self.timestamp,
            "TopicArn": self.topic_arn,
            "Type": self.type,
        }
        if self.type == "Notification":
            fields["Subject"] = self.subject
        else:
            fields |= {"SubscribeURL": self.subscribe_url, "Token": self.token}
        return "".join(f"{name}\n{fields[name]}\n" for name in sorted(fields) if fields[name] is not None).encode()


class Sns:
    """Its methods raise `Unauthenticated` for a message that is not the topic's, and `Fault` if SNS does not answer."""

    def __init__(self) -> None:
        self._keys: TTLCache[str, RSAPublicKey] = TTLCache(32, _KEY_MEMORY_S)

    async def verify(self, http: Http, envelope: Envelope, topic_arn: str) -> None:
        # Any AWS account can have SNS sign a message, so the topic is what shows who sent it.
        if envelope.topic_arn != topic_arn:
            raise Unauthenticated("The TopicArn is not the one that this connection names.")
        url = _on_own_host(envelope, "SigningCertURL", envelope.certificate_url, r"[A-Za-z0-9_-]{1,200}\.pem")
        key = self._keys.get(url)
        if key is None:
            key = self._keys[url] = _public_key(await _get(http, url))
        digest = SHA1() if envelope.signature_version == "1" else SHA256()
        try:
            key.verify(b64decode(envelope.signature), envelope.signed_text, PKCS1v15(), digest)
        except (InvalidSignature, ValueError):
            raise Unauthenticated("The signature does not match the message.") from None

    async def confirm(self, http: Http, verified: Envelope) -> None:
        await _get(http, _on_own_host(verified, "SubscribeURL", verified.subscribe_url or "", r"\?[!-~]+"))


def _on_own_host(envelope: Envelope, name: str, url: str, rest: str) -> str:
    origin = f"https://{sns_host(envelope.topic_arn)}/"
    if not re.fullmatch(re.escape(origin) + rest, url):
        raise Unauthenticated(f"The {name} is not one of {origin}, the topic's own host.")
    return url


async def _get(http: Http, url: str) -> bytes:
    response = await http.request(HttpRequest("GET", url, {}, timeout=_TIMEOUT_S))
    if response.status != 200:
        raise Fault(f"SNS answered {response.status}", "passing")
    return response.body


def _public_key(pem: bytes) -> RSAPublicKey:
    """The certificate is trusted for where it came from: TLS has shown that host to be SNS."""
    try:
        key = x509.load_pem_x509_certificate(pem).public_key()
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, RSAPublicKey):
        raise Fault("SNS did not answer with an RSA certificate", "passing")
    return key
