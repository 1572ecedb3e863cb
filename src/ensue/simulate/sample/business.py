"""Three weeks of a fictional business, as a scenario that ends now."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ensue import recipes
from ensue.definition.source import read_source
from ensue.language.instants import format_instant

Json = dict[str, Any]
Moment = tuple[float, Json]  # how many days ago, and a timeline item

_DAYS = 21
_DAY_MS = 86_400_000
_RECIPES = ("dunning", "welcome", "estimate-follow-up", "review-request", "overdue-sweep")
_TREES = "Alder Birch Cedar Dogwood Elm Fir Ginkgo Hazel Ironwood Juniper Katsura Larch Maple Nutmeg Oak Pine Quince \
Rowan Spruce Teak Umber Vine Willow Yew Aspen Beech Cypress Elder Holly Linden"
_PEOPLE = "Ana Ben Cleo Dev Esme Finn Gia Hugo Ida Jon Kira Leo Mia Noor Omar Pia Quinn Rosa Sam Tess Uma Vik Wren \
Yara Abe Bea Cal Eli Hana Lou"
_TRADES = ("Dental", "Studio", "Freight", "Bakery", "Books", "Fitness", "Florists")
_TEMPLATE = {
    "name": "Refund confirmation",
    "alias": "refund-confirmation",
    "from": "Acme Billing <billing@acme.example>",
    "subject": "Your refund is on its way",
    "html": "<h2>Your refund is on its way</h2><p>Hello {{{FIRST_NAME|there}}}, it should arrive in five days.</p>",
}


@dataclass(frozen=True)
class _Customer:
    number: int
    tree: str
    first_name: str

    @property
    def id(self) -> str:
        return self.tree.lower()

    @property
    def email(self) -> str:
        return f"{self.first_name.lower()}@{self.id}.example"

    @property
    def price(self) -> int:
        return 49 + self.number * 70 % 400


_CUSTOMERS = [_Customer(n, *names) for n, names in enumerate(zip(_TREES.split(), _PEOPLE.split(), strict=True))]


def scenario(now: int) -> Json:
    moments = sorted((*_billing(now), *_sign_ups(), *_field_work(), *_orders(), *_refunds()), key=lambda m: -m[0])
    timeline, minutes = [], _DAYS * 1440
    for days_ago, item in (*moments, (0, {})):
        if passed := minutes - round(days_ago * 1440):
            timeline.append({"advance": f"{passed} minutes"})
        minutes -= passed
        timeline += [item] if item else []
    own = sorted(Path(__file__).parent.glob("*.yaml"))
    return {
        "start": format_instant(now - _DAYS * _DAY_MS),
        "phone_country": "US",
        "automations": [
            read_source(path.read_bytes()).value for path in (*(recipes.files_of(name)[0] for name in _RECIPES), *own)
        ],
        "connections": {"slack": {"kind": "slack", "token": "fictional"}},
        "records": [record for customer in _CUSTOMERS for record in _records(customer)],
        "templates": [_TEMPLATE],
        "billing_settings": [{"sender": _TEMPLATE["from"], "business_name": "Acme"}],
        "brakes": [{"kind": "cancellations", "limit": 1, "per": "1 day"}],
        "timeline": [*({"contact": _contact(customer)} for customer in _CUSTOMERS), *timeline],
    }


def _contact(who: _Customer) -> Json:
    return {"email": who.email, "first_name": who.first_name, "last_name": who.tree, "account_id": who.id}


def _records(who: _Customer) -> Iterator[Json]:
    name = f"{who.tree} {_TRADES[who.number % len(_TRADES)]}"
    yield {"kind": "account", "id": who.id, "name": name, "billing_email": who.email}
    if who.number < 18:
        plan = {"name": "Care plan", "status": "active", "currency": "USD", "acv": who.price * 12}
        yield {"kind": "subscription", "id": f"SUB-{who.number + 300}", "accountId": who.id, **plan}
        card = {"cardBrand": "visa", "cardLastFour": "4242", "testDecline": _decline(who)}
        yield {"kind": "payment_method", "id": f"card-{who.id}", "accountId": who.id, **card}


def _decline(who: _Customer) -> str | None:
    return None if who.number in (3, 5, 7) else "insufficient_funds"


def _billing(now: int) -> Iterator[Moment]:
    """The first three never pay, and reach the brake on the same day. The last four are overdue."""
    failed_ago = (15.4, 15.3, 15.2, 19.1, 12.6, 10.2, 8.4, 6.1, 4.3, 2.2, 0.3)
    for who in _CUSTOMERS[:18]:
        fails, invoice = who.number < len(failed_ago), f"INV-{who.number + 1040}"
        ago = failed_ago[who.number] if fails else 20.0 - who.number % 7
        money = {"accountId": who.id, "amount": who.price, "currency": "USD"}
        due = format_instant(now + int(((30 if fails else 7) - ago) * _DAY_MS))[:10]
        dated = {"status": "issued", "number": invoice, "dueDate": due, "subscriptionId": f"SUB-{who.number + 300}"}
        yield ago, {"invoice": {"id": invoice, **money, **dated}}
        if fails:
            failure = {"status": "failed", "failureReason": "insufficient_funds", "invoiceId": invoice}
            yield ago, {"payment": {"id": f"PAY-{who.number + 700}", **money, **failure}}
        if who.number in (4, 11, 12, 13):
            yield ago - 2, {"invoice": {"id": invoice, "status": "paid"}}


def _event(name: str, who: _Customer, **payload: Any) -> Json:
    return {"event": {"name": name, "email": who.email, "payload": {"accountId": who.id, **payload}}}


def _sign_ups() -> Iterator[Moment]:
    for place, who in enumerate(_CUSTOMERS[16:]):
        ago = 19.6 - place * 1.5
        yield ago, _event("user.signed_up", who, plan="free" if place % 4 else "pro")
        if place % 3 == 1 and ago > 1:
            yield ago - 1, _event("project.created", who)
    yield 0.9, _event("user.signed_up", _CUSTOMERS[17], plan="free")


def _field_work() -> Iterator[Moment]:
    for place, who in enumerate(_CUSTOMERS[18:26]):
        ago, number = 17.2 - place * 2.3, f"EST-{place + 210}"
        work = {"email": who.email, "title": "Annual service", "total": who.price * 4, "currency": "USD"}
        yield ago, {"estimate": {"id": number, "number": number, "status": "sent", **work}}
        if place % 2 == 0:
            yield ago - 1, {"estimate": {"id": number, "status": "approved"}}
            yield ago - 3, {"job": {"id": f"JOB-{place + 80}", "status": "completed", **work}}
    yield 12, {"review": {"id": "REV-1", "email": _CUSTOMERS[18].email, "rating": 5}}
    yield 0.4, {"review": {"id": "REV-2", "email": _CUSTOMERS[22].email, "rating": 2}}


def _orders() -> Iterator[Moment]:
    for place, ago in enumerate((13.5, 9.2, 6.7, 3.1, 0.8, 0.6, 0.2, 0.1)):
        who, total = _CUSTOMERS[place * 3 + 2], {2: 0, 7: 2400}.get(place, 180 + place * 35)
        lines = ["Filter", "Valve", "Gasket"][: 1 if place > 3 else 3 - place % 2]
        yield ago, _event("order.placed", who, orderId=f"ORD-{place + 5100}", total=total, lines=lines)


def _refunds() -> Iterator[Moment]:
    for place, (ago, amount) in enumerate(((11.3, 40), (5.5, 25), (1.2, 480), (0.5, 60))):
        refund = {"refundId": f"R-{place + 2040}", "amount": amount, "currency": "USD"}
        yield ago, _event("refund.requested", _CUSTOMERS[place + 11], **refund, reason="They were charged twice.")
