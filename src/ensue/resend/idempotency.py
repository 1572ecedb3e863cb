"""The Idempotency-Key header, which counts for 24 hours."""

from typing import Any

from sqlalchemy import select

from ensue.core.access import Actor
from ensue.core.keyring import Keyring
from ensue.language.jsoncodec import dumps
from ensue.resend.errors import NamedRefusal
from ensue.resend.tables import KeyedRequest
from ensue.routing.caller import Caller
from ensue.store.dialect import Conflict
from ensue.store.transaction import Transaction

_LIFE_MS = 24 * 3_600_000
_MAX_KEY = 256
_FORGOTTEN_AT_ONCE = 20


def key_of(caller: Caller) -> str | None:
    key = caller.request.headers.get("idempotency-key")
    if key is not None and not 0 < len(key) <= _MAX_KEY:
        raise NamedRefusal(400, "invalid_idempotency_key", f"An Idempotency-Key has 1 to {_MAX_KEY} characters.")
    return key


def claim(tx: Transaction, actor: Actor, keyring: Keyring, key: list[str], content: Any, answer: str) -> str:
    """The answer of the first request with this key. If this is the first, that is `answer`."""
    digests = keyring.digest("idempotency", dumps(key)), keyring.digest("idempotency", dumps(content))
    request = KeyedRequest(actor.workspace_id, *digests, answer, tx.now)
    if tx.insert_new([request]):
        _forget_old(tx)
        return answer
    first = tx.get(KeyedRequest, request.workspace_id, request.key, lock="wait")
    if first is None:
        raise Conflict("the idempotency key lapsed just now")
    if first.at <= tx.now - _LIFE_MS:
        tx.upsert([request])
        return answer
    if first.content != request.content:
        raise NamedRefusal(409, "invalid_idempotent_request", "This Idempotency-Key was used with another request.")
    return first.answer


def _forget_old(tx: Transaction) -> None:
    lapsed = select(KeyedRequest.table).where(KeyedRequest.table.c.at <= tx.now - _LIFE_MS)
    rows = tx.select(KeyedRequest, lapsed.limit(_FORGOTTEN_AT_ONCE).with_for_update(skip_locked=True))
    tx.delete(KeyedRequest, [(row.workspace_id, row.key) for row in rows])
