"""A quote's life: its signers, its expiry, and the draft subscription that follows its status."""

from collections.abc import Iterator

from ensue.core import ledger
from ensue.core.access import Actor
from ensue.core.happenings import Deadline, Fields, Happening, Surroundings
from ensue.core.identifiers import email_address
from ensue.language.instants import format_instant
from ensue.store.transaction import Transaction

OPEN = ("draft", "sent")
_SUBSCRIPTION_STATUSES = {"signed": "accepted", "void": "withdrawn"}  # the others have the same name
_SIGNATURE = ("signedAt", "signedAs")
_AGREED = ("amount", "currency", "terms")


def complete(around: Surroundings, quote: Fields, changes: Fields) -> None:
    if changes.get("signers"):
        given = ({"email": each} if isinstance(each, str) else each for each in changes["signers"])
        signers = ({"type": "customer", **each, "email": email_address(each["email"], "signers")} for each in given)
        quote["signers"] = list({signer["email"]: signer for signer in signers}.values())
    if quote["status"] not in OPEN:
        return
    if "signers" not in changes and _has_new_terms(around, changes["id"], quote):
        quote["signers"] = [{n: v for n, v in each.items() if n not in _SIGNATURE} for each in quote["signers"]]
    if quote.get("signers") and not waiting_for(quote):
        quote |= {"status": "signed", "signedAt": format_instant(around.now)}
    elif (expiry := around.instant(quote, "expiresAt")) is not None and expiry <= around.now:
        quote["status"] = "expired"


def changes(around: Surroundings, before: Fields | None, quote: Fields) -> Iterator[Happening]:
    if before is not None and before["status"] == quote["status"]:
        return
    _move_subscription(around.tx, around.actor, quote)
    if quote["status"] == "sent":
        yield from sent_for_signature(quote, is_reminder=False)
    elif quote["status"] == "signed":
        payload = {"quoteID": quote["id"], "subscriptionID": quote["subscriptionId"], "accountID": quote["accountId"]}
        yield Happening("quote_signed", payload, around.instant(quote, "signedAt"), quote["id"])


def deadlines(around: Surroundings, quote: Fields) -> Iterator[Deadline]:
    if quote["status"] in OPEN and (expiry := around.instant(quote, "expiresAt")) is not None:
        yield Deadline(expiry)


def waiting_for(quote: Fields) -> list[Fields]:
    return [signer for signer in quote["signers"] if not signer.get("signedAt")]


def sent_for_signature(quote: Fields, *, is_reminder: bool) -> Iterator[Happening]:
    about = {"customerId": quote["accountId"], "subscriptionId": quote["subscriptionId"], "isReminder": is_reminder}
    for kind in ("customer", "internal"):
        if recipients := [signer["email"] for signer in waiting_for(quote) if signer["type"] == kind]:
            yield Happening(
                "subscription_sent_for_signature", about | {"recipients": recipients, "recipientType": kind}
            )


def answer(tx: Transaction, actor: Actor, quote_id: str, email: str, name: str | None) -> None:
    """Sign an open quote with a name, or decline it without one."""
    quote = ledger.find(tx, actor.workspace_id, "quote", quote_id, lock=True)
    signature = {"signedAt": format_instant(tx.now), "signedAs": name}
    signers = [signer | signature if signer["email"] == email else signer for signer in quote["signers"]]
    ledger.put(tx, actor, "quote", quote_id, {"signers": signers} if name else {"status": "rejected"}, tx.now)


def _has_new_terms(around: Surroundings, quote_id: str, quote: Fields) -> bool:
    """Whether what somebody has already signed is being changed."""
    if not any(signer.get("signedAt") for signer in quote.get("signers", ())):
        return False
    before = ledger.stored(around.tx, around.actor.workspace_id, "quote", quote_id)
    return before is not None and any(before.get(name) != quote.get(name) for name in _AGREED)


def _move_subscription(tx: Transaction, actor: Actor, quote: Fields) -> None:
    subscription = ledger.get(tx, actor.workspace_id, "subscription", quote["subscriptionId"] or "")
    if subscription and subscription["quoteId"] == quote["id"] and subscription["status"] in (*OPEN, "accepted"):
        status = _SUBSCRIPTION_STATUSES.get(quote["status"], quote["status"])
        changed = {"status": status, "signedByCustomer": quote["status"] == "signed"}
        ledger.put(tx, actor, "subscription", subscription["id"], changed, tx.now)
