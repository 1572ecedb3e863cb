import time
from base64 import b64encode

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from ensue.outbound.signing import check_secret, sign
from tests.support.signing import new_secret


def secret_of(key):
    return "whsec_" + b64encode(key).decode()


def test_known_signature():
    assert sign(secret_of(b"example-key-of-24-bytes!"), "msg_1", 1700000000, b'{"a":1}') == {
        "webhook-id": "msg_1",
        "webhook-timestamp": "1700000000",
        "webhook-signature": "v1,Vn+tIq+/+0diJ9VVT752nKAJE7BB1d7ubZpm7FES5Dk=",
    }


@pytest.mark.parametrize("padded", [True, False])
def test_the_reference_verifier_accepts_only_the_signed_bytes(padded):
    secret = new_secret() if padded else new_secret().rstrip("=")
    check_secret(secret)
    body = '{"name":"Zoë"}'.encode()
    headers = sign(secret, "msg_1", int(time.time()), body)
    assert Webhook(secret).verify(body, headers) == {"name": "Zoë"}
    with pytest.raises(WebhookVerificationError):
        Webhook(secret).verify(body + b" ", headers)


@pytest.mark.parametrize(
    "secret", ["", "whsec_", "whsec_é", "whsec_" + "!" * 40, "A" * 40, secret_of(b"x" * 23), secret_of(b"x" * 65)]
)
def test_bad_secrets(secret):
    with pytest.raises(ValueError, match="24 to 64 bytes"):
        check_secret(secret)
