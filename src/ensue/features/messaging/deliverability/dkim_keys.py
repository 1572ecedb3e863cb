"""DKIM keys and signatures. Both take CPU time, so they are made in a thread of their own."""

import secrets
import time
from base64 import b64encode
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import sha256

import dkim  # type: ignore[import-untyped]
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.asymmetric.padding import PKCS1v15
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
    load_pem_private_key,
)
from dkim.canonicalization import Relaxed  # type: ignore[import-untyped]

_FIELD = b"DKIM-Signature"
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
    """Give the message with its signature in front. Naming each header twice means that none can be added later.

    `dkim.sign` is not used because it does RSA in Python, which is ten times slower and holds up every other thread.
    """
    headers, body = dkim.rfc822_parse(content)
    body_hash = b64encode(sha256(Relaxed.canonicalize_body(body)).digest())
    tags = f"v=1; a=rsa-sha256; c=relaxed/relaxed; t={int(time.time())}; s={key.selector};\r\n d={domain}".encode()
    unsigned = b" %s;\r\n h=%s;\r\n bh=%s; b=" % (tags, b":\r\n ".join([b":".join(_HEADERS)] * 2), body_hash)
    covered = Relaxed.canonicalize_headers([*dkim.select_headers(headers, _HEADERS * 2), (_FIELD, unsigned)])
    text = b"".join(b"%s:%s" % header for header in covered).removesuffix(b"\r\n")
    signature = b64encode(_loaded(key.private).sign(text, PKCS1v15(), SHA256()))
    return b"%s:%s\r\n %s\r\n%s" % (_FIELD, unsigned, dkim.fold(signature), content)


@lru_cache(maxsize=256)
def _loaded(private: str) -> rsa.RSAPrivateKey:
    # It was made here and stored sealed, and checking it would cost as much as fifty signatures.
    key = load_pem_private_key(private.encode(), None, unsafe_skip_rsa_key_validation=True)
    assert isinstance(key, rsa.RSAPrivateKey)
    return key
