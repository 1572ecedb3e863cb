"""DKIM keys and signatures. Both take CPU time, so they are made in a thread of their own."""

import secrets
from base64 import b64encode
from dataclasses import dataclass, field

import dkim  # type: ignore[import-untyped]
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

# Date and Message-ID are left out, because some relays replace them.
_HEADERS = (
    b"from",
    b"to",
    b"cc",
    b"reply-to",
    b"subject",
    b"mime-version",
    b"content-type",
    b"list-unsubscribe",
    b"list-unsubscribe-post",
)


@dataclass(frozen=True)
class DkimKey:
    selector: str
    public: str  # the `p=` tag
    private: str = field(repr=False)


def new_key() -> DkimKey:
    """The selector is random, so that two installs can send for one domain."""
    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    public = key.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
    private = key.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption())
    return DkimKey(f"ensue{secrets.token_hex(3)}", b64encode(public).decode(), private.decode())


def sign(key: DkimKey, domain: str, content: bytes) -> bytes:
    """Give the message with its signature in front. Naming each header twice means that none can be added later."""
    signature: bytes = dkim.sign(
        content,
        key.selector.encode(),
        domain.encode(),
        key.private.encode(),
        canonicalize=(b"relaxed", b"relaxed"),
        include_headers=_HEADERS * 2,
    )
    return signature + content
