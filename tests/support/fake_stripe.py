"""A stateful stand-in for Stripe on loopback, written from its documented behaviour. It keeps the engine's time."""

import hmac
import itertools
import json
import re
import threading
from collections import defaultdict
from email.utils import formatdate
from urllib.parse import parse_qs, unquote

from aiohttp import web

from tests.support.receiver import Answer, Drop, Receiver, Request

DAY = 86_400
API_KEY = "sk_test_fake"
WEBHOOK_SECRET = "whsec_fake"


def error(status, message="Something went wrong.", headers=None, **fields):
    return Answer(status, {"error": {"type": "invalid_request_error", "message": message, **fields}}, headers or {})


class Rejected(Exception):
    def __init__(self, *arguments, **fields):
        self.answer = error(*arguments, **fields)


class FakeStripe(Receiver):
    """The `add_` methods set the scene and leave no event. With `basil=False` it has the shapes from before 2025."""

    def __init__(self, clock, *, basil=True):
        super().__init__()
        self.clock, self.basil = clock, basil
        self.accounts = {API_KEY: "acct_1"}
        self.objects = defaultdict(dict)  # by collection and id, oldest first
        self.outcomes = {}  # by payment method: "pending", or a decline code. Any other succeeds
        self.balances = {}
        self.page_size = 100
        self._rules = []
        self._replies = {}
        self._key = None
        self._numbers = itertools.count(1)

    @property
    def now(self):
        return self.clock.now() // 1000

    @property
    def settings(self):
        return {"api_key": API_KEY, "base_url": self.url, "webhook_secret": WEBHOOK_SECRET}

    def charges(self, status=None):
        return [charge for charge in self.objects["charges"].values() if status in (None, charge["status"])]

    def asked(self, pattern):
        return [request for request in self.requests if re.search(pattern, _line(request))]

    def instead(self, pattern, *answers):
        """The next requests whose line matches get these in turn, and are not carried out.

        An answer may be a function of `carry_out`, which does the request and gives its real answer.
        """
        self._rules.append((pattern, unused := list(answers)))
        return unused

    def stall(self, pattern, *, is_carried_out=True):
        """Answer nothing, from the next such request until `release`. Gives an event that is set when it comes."""
        arrived = threading.Event()

        def stalled(carry_out):
            self._released.clear()
            answer = carry_out() if is_carried_out else Drop()
            arrived.set()
            return answer

        self.instead(pattern, stalled)
        return arrived

    def signed(self, body, secret=WEBHOOK_SECRET, age=0):
        at = self.now - age
        digest = hmac.digest(secret.encode(), f"{at}.".encode() + body, "sha256").hex()
        return {"stripe-signature": f"t={at},v1={'0' * 64},v1={digest},v0=old"}

    # Setting the scene

    def add(self, collection, object_id, **fields):
        self.objects[collection][object_id] = made = {"id": object_id, "created": self.now, **fields}
        return made

    def add_customer(self, customer="cus_1", card="pm_1", **fields):
        if card:
            self.add_card(card, customer)
        usual = {"name": "Acme", "email": "ap@acme.example.com", "invoice_settings": {"default_payment_method": card}}
        return self.add("customers", customer, **usual | fields)

    def add_card(self, method, customer="cus_1", month=8, year=2030):
        card = {"brand": "visa", "last4": "4242", "exp_month": month, "exp_year": year}
        return self.add("payment_methods", method, type="card", customer=customer, card=card)

    def add_subscription(self, subscription="sub_1", amount=5000, interval="month", ends_in=30 * DAY, **fields):
        recurring = {"interval": interval, "interval_count": 1, "usage_type": "licensed"}
        price = {"id": "price_1", "currency": "usd", "unit_amount_decimal": str(amount), "recurring": recurring}
        item, period = {"id": "si_1", "price": price, "quantity": 2}, {"current_period_end": self.now + ends_in}
        items = {"data": [item | period if self.basil else item], "has_more": False}
        usual = {"customer": "cus_1", "status": "active", "currency": "usd", "start_date": self.now, "items": items}
        usual |= {"cancel_at": None, "cancel_at_period_end": False} | ({} if self.basil else period)
        return self.add("subscriptions", subscription, **usual | fields)

    def add_invoice(self, invoice="in_1", amount=10000, subscription=None, **fields):
        intent = self.add("payment_intents", f"pi_{invoice}", status="requires_payment_method")["id"]
        usual = {"customer": "cus_1", "status": "open", "currency": "usd", "next_payment_attempt": None}
        usual |= {"amount_due": amount, "amount_paid": 0, "amount_remaining": amount, "attempt_count": 0}
        usual |= {"collection_method": "send_invoice" if fields.get("due_date") else "charge_automatically"}
        usual |= {"hosted_invoice_url": f"https://pay.example.com/{invoice}", "number": invoice.upper()}
        usual["status_transitions"] = {"finalized_at": self.now}
        if self.basil:
            parent = {"type": "subscription_details", "subscription_details": {"subscription": subscription}}
            usual["parent"] = parent if subscription else None
            payment = {"type": "payment_intent", "payment_intent": intent}
            self.add("invoice_payments", f"inpay_{invoice}", invoice=invoice, payment=payment)
        else:
            usual |= {"subscription": subscription, "payment_intent": intent}
        return self.add("invoices", invoice, **usual | fields)

    # What happens in the account

    def emit(self, kind, subject, previous=None):
        data = json.loads(json.dumps({"object": subject, "previous_attributes": previous}))
        request = {"id": None, "idempotency_key": self._key}
        return self.add("events", f"evt_{next(self._numbers)}", type=kind, data=data, request=request)

    def change(self, collection, object_id, kind, **fields):
        subject = self.objects[collection][object_id]
        previous = {name: subject.get(name) for name in fields}
        subject.update(fields)
        self.emit(kind, subject, previous if kind.endswith(".updated") else None)
        return subject

    def attempt(self, invoice_id="in_1", method=None):
        """Charge an invoice, as Stripe does by itself, or the customer does on its page."""
        invoice = self.objects["invoices"][invoice_id]
        customer = self.objects["customers"][invoice["customer"]]
        method = method or customer["invoice_settings"]["default_payment_method"]
        invoice["attempt_count"] = invoice["attempt_count"] + (self._key is None) or 1
        if method is None:
            self.emit("invoice.payment_failed", invoice)
            return None
        fields = {"amount": invoice["amount_remaining"], "currency": invoice["currency"], "customer": customer["id"]}
        fields |= {"payment_intent": f"pi_{invoice_id}", "payment_method": method, "status": "pending"}
        charge = self.add("charges", f"ch_{next(self._numbers)}", **fields)
        if not self.basil:
            charge["invoice"] = invoice_id
        if self.outcomes.get(method) == "pending":
            self.objects["payment_intents"][f"pi_{invoice_id}"]["status"] = "processing"
            self.emit("charge.pending", charge)
        else:
            self.conclude(charge, self.outcomes.get(method))
        return charge

    def conclude(self, charge, decline=None):
        intent = self.objects["payment_intents"][charge["payment_intent"]]
        invoice = self.objects["invoices"][intent["id"].removeprefix("pi_")]
        intent.update(status="requires_payment_method" if decline else "succeeded", latest_charge=charge["id"])
        if decline:
            advice = "do_not_try_again" if decline == "do_not_honor" else "try_again_later"
            charge.update(status="failed", failure_code="card_declined", failure_message="Your card was declined.")
            charge["outcome"] = {"type": "issuer_declined", "reason": decline, "advice_code": advice}
            self.emit("charge.failed", charge)
            self.emit("payment_intent.payment_failed", intent)
            self.emit("invoice.payment_failed", invoice)
            return
        charge["status"] = "succeeded"
        self.emit("charge.succeeded", charge)
        invoice["status_transitions"]["paid_at"] = self.now
        paid = {"status": "paid", "amount_paid": invoice["amount_due"], "amount_remaining": 0}
        self.change("invoices", invoice["id"], "invoice.updated", **paid, next_payment_attempt=None)
        self.emit("invoice.paid", invoice)

    # The API

    async def _handle(self, raw):
        path, _, query = raw.raw_path.partition("?")
        headers = {name.lower(): value for name, value in raw.headers.items()}
        request = Request(raw.method, path, query, headers, await raw.content.read(), 0)
        rule = next((answers for pattern, answers in self._rules if answers and re.search(pattern, _line(request))), 0)
        answer = rule.pop(0) if rule else self._answer(request)
        if callable(answer):
            answer = answer(lambda: self._answer(request))
        self._record(request)
        await self._released.wait()
        if isinstance(answer, Drop):
            if raw.transport:
                raw.transport.close()
            return web.Response()
        body = answer.body if isinstance(answer.body, str | bytes) else json.dumps(answer.body)
        headers = {"Date": formatdate(self.now, usegmt=True), **answer.headers}
        return web.Response(status=answer.status, body=body, headers=headers)

    def _answer(self, request):
        api_key = request.headers.get("authorization", "").removeprefix("Bearer ")
        if api_key not in self.accounts:
            return error(401, f"Invalid API Key provided: {api_key[:8]}****{api_key[-4:]}")
        if "stripe-version" not in request.headers:
            return error(400, "This fake has no default version.")
        if request.path == "/v1/account":
            return Answer(200, {"id": self.accounts[api_key]})
        key = request.headers.get("idempotency-key") if request.method == "POST" else None
        at, first, reply = self._replies.get(key, (0, None, None))
        if reply and self.now - at < DAY:
            is_same = first == (request.path, request.body)
            return reply if is_same else error(400, "The key was used otherwise.", type="idempotency_error")
        self._key = key
        try:
            reply = Answer(200, json.dumps(self._route(request)))
        except Rejected as rejected:
            reply = rejected.answer
        finally:
            self._key = None
        if key and reply.status != 400:
            self._replies[key] = self.now, (request.path, request.body), reply
        return reply

    def _route(self, request):
        lists = parse_qs(request.query or request.body.decode())
        given = {name: values if name.endswith("[]") else values[0] for name, values in lists.items()}
        match request.method, *map(unquote, request.path.removeprefix("/v1/").split("/")):
            case "GET", "billing", "credit_balance_summary":
                balances = self.balances.get(given["customer"], {}).items()
                amounts = [{"type": "monetary", "monetary": {"currency": c, "value": v}} for c, v in balances]
                return {"balances": [{"available_balance": amount} for amount in amounts]}
            case ("GET", "billing", collection, object_id) | ("GET", collection, object_id):
                return self._find(collection, object_id)
            case "GET", collection:
                return self._list(collection, given)
            case "POST", "invoices", invoice_id, "pay":
                return self._pay(self._find("invoices", invoice_id), given.get("payment_method"))
            case "POST", "billing_portal", "sessions":
                return {"url": f"https://portal.example.com/{self._find('customers', given['customer'])['id']}"}
            case method, "subscriptions", subscription_id:
                return self._cancel(self._find("subscriptions", subscription_id), method, given)
        raise Rejected(404, "Unrecognized request URL")

    def _find(self, collection, object_id):
        if object_id not in self.objects[collection]:
            raise Rejected(404, f"No such object: '{object_id}'", code="resource_missing")
        return self.objects[collection][object_id]

    def _list(self, collection, given):
        limit, after = int(given.pop("limit", 10)), given.pop("starting_after", None)
        if limit > 100 or len(given.get("types[]", ())) > 20:
            raise Rejected(400, "Too many")
        if collection == "events":
            given["created[gte]"] = max(int(given.get("created[gte]", 0)), self.now - 30 * DAY)
        if collection == "subscriptions":
            given.setdefault("status", "active")
        newest_first = reversed(list(self.objects[collection].values()))
        if after and not any(each["id"] == after for each in newest_first):
            raise Rejected(400, f"No such object: '{after}'", code="resource_missing")
        found = (each for each in newest_first if all(_fits(each, *wanted) for wanted in given.items()))
        size = min(limit, self.page_size)
        page = list(itertools.islice(found, size + 1))
        return {"object": "list", "data": page[:size], "has_more": len(page) > size}

    def _pay(self, invoice, method):
        if invoice["status"] in ("paid", "void"):
            raise Rejected(400, f"Invoice is already {invoice['status']}")
        charge = self.attempt(invoice["id"], method)
        if charge is None:
            raise Rejected(400, "There is no `default_payment_method` set on this Customer or Invoice.")
        if charge["status"] == "failed":
            decline = {"code": "card_declined", "decline_code": charge["outcome"]["reason"], "charge": charge["id"]}
            raise Rejected(402, charge["failure_message"], type="card_error", **decline)
        return invoice

    def _cancel(self, subscription, method, given):
        if subscription["status"] == "canceled":
            raise Rejected(404, "No such subscription", code="resource_missing")
        fields = {"cancellation_details": {"comment": given.get("cancellation_details[comment]")}}
        if method == "DELETE":
            fields |= {"status": "canceled", "ended_at": self.now}
        elif "cancel_at" in given:
            if int(given["cancel_at"]) <= self.now:
                raise Rejected(400, "cancel_at must be in the future")
            fields["cancel_at"] = int(given["cancel_at"])
        else:
            period = subscription["items"]["data"][0] if self.basil else subscription
            fields |= {"cancel_at_period_end": True, "cancel_at": period["current_period_end"]}
        kind = "customer.subscription." + ("deleted" if method == "DELETE" else "updated")
        return self.change("subscriptions", subscription["id"], kind, **fields)


def _line(request):
    return f"{request.method} {request.path}?{unquote(request.query)}"


def _fits(found, name, wanted):
    match name:
        case "created[gte]":
            return found["created"] >= int(wanted)
        case "created[lte]":
            return found["created"] <= int(wanted)
        case "types[]":
            return found["type"] in wanted
        case "payment[type]" | "payment[payment_intent]":
            return found["payment"][name[8:-1]] == wanted
    return wanted == "all" or found.get(name) == wanted
