"""The page on which one signer accepts or declines a quote."""

from functools import partial
from hashlib import sha256

from fastapi import Request, Response

from ensue.core import ledger
from ensue.core.access import Actor
from ensue.core.errors import Invalid, NotFound
from ensue.core.happenings import Fields, Surroundings
from ensue.features.billing import customer_links, settings, signing
from ensue.features.billing.pages import render
from ensue.features.billing.wording import amount_text, day_text
from ensue.features.inbound.pages.posts import posted
from ensue.language.jsoncodec import dumps
from ensue.routing.caller import RunningEngine
from ensue.routing.pages import page
from ensue.store.transaction import Transaction

_LONGEST_NAME = 200
_CLOSED = {
    "signed": "Everyone has signed this quote.",
    "void": "This quote has been withdrawn.",
    "expired": "This quote has expired.",
    "rejected": "This quote has been declined.",
}


@page
async def show_quote(engine: RunningEngine, token: str) -> Response:
    workspace_id, _, quote_id, email = customer_links.read(engine.services, customer_links.QUOTE, token)
    return render("quote.html", **await engine.read(partial(_shown, Actor(workspace_id, "signer"), quote_id, email)))


@page
async def answer_quote(request: Request, engine: RunningEngine, token: str) -> Response:
    workspace_id, _, quote_id, email = customer_links.read(engine.services, customer_links.QUOTE, token)
    form = await posted(request)
    if form.get("decision") not in ("accept", "decline"):
        raise Invalid("Use one of the buttons on the page.")
    shown = await engine.write(partial(_answer, Actor(workspace_id, "signer"), quote_id, email, form))
    return render("quote.html", status=422 if shown["error"] else 200, **shown)


def _answer(actor: Actor, quote_id: str, email: str, form: Fields, tx: Transaction) -> Fields:
    ledger.revisit(tx, actor.workspace_id, "quote", [quote_id])  # it may have expired this very moment
    shown, name = _shown(actor, quote_id, email, tx), " ".join(str(form.get("name", "")).split())
    if shown["outcome"]:
        return shown
    if form.get("seen") != shown["seen"]:
        return shown | {"error": "The quote has changed since you opened it. Read it again before you answer."}
    if form["decision"] == "accept" and not 0 < len(name) <= _LONGEST_NAME:
        return shown | {"error": "Type your full name to sign."}
    signing.answer(tx, actor, quote_id, email, name if form["decision"] == "accept" else None)
    return _shown(actor, quote_id, email, tx)


def _shown(actor: Actor, quote_id: str, email: str, tx: Transaction) -> Fields:
    quote, around = ledger.find(tx, actor.workspace_id, "quote", quote_id), Surroundings(tx, actor, ())
    signer = next((each for each in quote["signers"] if each["email"] == email), None)
    if signer is None:
        raise NotFound("You are no longer a signer of this quote.")
    subscription = ledger.get(tx, actor.workspace_id, "subscription", quote["subscriptionId"] or "") or {}
    term = [day_text(around, subscription, name) for name in ("contractStartDate", "contractEndDate")]
    facts = {
        "For": around.account(quote).get("name"),
        "Amount": amount_text(quote["amount"], quote["currency"]),
        "Term": " to ".join(term) if all(term) else None,
        "Open until": day_text(around, quote, "expiresAt") if quote["status"] in signing.OPEN else None,
    }
    waiting = "You have signed. Others are yet to sign." if signer.get("signedAt") else None
    return {
        "title": f"Quote: {quote['name']}" if quote["name"] else "Quote",
        "description": settings.of(tx, actor.workspace_id).business_name,
        "facts": {label: fact for label, fact in facts.items() if fact},
        "terms": quote["terms"],
        "seen": sha256(dumps([facts, quote["name"], quote["terms"]]).encode()).hexdigest(),
        "outcome": _CLOSED.get(quote["status"], waiting),
        "error": None,
    }
