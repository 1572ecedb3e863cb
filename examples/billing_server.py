"""A billing system that serves Ensue's contract (docs/billing-contract.md), on the standard library alone.

    BILLING_SECRET=whsec_... python examples/billing_server.py [PORT]

It keeps its data in memory, and no money moves. Replace `Billing` with calls to your own system.
"""

import hmac
import json
import os
import sys
import threading
import time
from base64 import b64decode, b64encode
from collections.abc import Callable
from datetime import UTC, datetime
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]

TOLERANCE_SECONDS = 300
MAX_BODY_BYTES = 65_536


class Refusal(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Billing:
    def __init__(self, now: Callable[[], float] = time.time) -> None:
        self.now = now
        owner = {"accountId": "acc_1", "currency": "USD"}
        self.invoices: dict[str, Json] = {
            "inv_1": {"id": "inv_1", **owner, "subscriptionId": "sub_1", "status": "issued", "amount": "120.00"}
        }
        self.subscriptions: dict[str, Json] = {
            "sub_1": {"id": "sub_1", **owner, "status": "active", "currentPeriodEnd": self.time(30 * 86_400)}
        }
        self.declines: dict[str, str] = {}  # by account: why its card is declined
        self.payments: list[Json] = []

    def time(self, ahead: int = 0) -> str:
        return datetime.fromtimestamp(self.now() + ahead, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")

    def check(self, request: Json) -> Json:
        return {"name": "Example billing"}

    def get_invoice(self, request: Json) -> Json:
        return {"invoice": self.invoices.get(request["invoiceId"])}

    def get_subscription(self, request: Json) -> Json:
        return {"subscription": self.subscriptions.get(request["subscriptionId"])}

    def pay_invoice(self, request: Json) -> Json:
        if (invoice := self.invoices.get(request["invoiceId"])) is None:
            raise Refusal(404, "There is no such invoice.")
        # Ensue read the invoice a moment ago, but only this check, under the lock, cannot be overtaken.
        if invoice["status"] in ("paid", "void", "canceled"):
            return {"status": "skipped", "reason": "invoice_settled", "invoice": invoice}
        if invoice.get("nextRetryAt"):
            return {"status": "skipped", "reason": "provider_retry_planned", "invoice": invoice}
        owed = Decimal(invoice["amount"]) - Decimal(invoice.get("amountPaid", 0))
        payment = {"id": f"pay_{len(self.payments) + 1}", "amount": str(owed), "createdAt": self.time()}
        payment["paymentMethodId"] = request["paymentMethodId"] or "card_1"
        self.payments.append(payment)
        if decline := self.declines.get(invoice["accountId"]):
            payment["failureReason"] = decline
            return {"status": "failed", "invoice": invoice, "payment": payment}
        invoice.update(status="paid", amountPaid=invoice["amount"], paidDate=self.time())
        return {"status": "succeeded", "invoice": invoice, "payment": payment}

    def cancel_subscription(self, request: Json) -> Json:
        if (subscription := self.subscriptions.get(request["subscriptionId"])) is None:
            raise Refusal(404, "There is no such subscription.")
        if subscription["status"] != "canceled":
            subscription["cancelationReason"] = request["reason"]
            if request["when"] == "now":
                subscription.update(status="canceled", endedAt=self.time())
            else:
                subscription.setdefault("cancelAt", request["at"] or subscription["currentPeriodEnd"])
        return {"subscription": subscription}

    def payment_page(self, request: Json) -> Json:
        return {"url": None}


class BillingServer(ThreadingHTTPServer):
    def __init__(self, port: int, secret: str, billing: Billing) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.key = b64decode(secret.removeprefix("whsec_") + "==")
        self.billing = billing
        self.lock = threading.Lock()
        # In a real system: a table, written in the same transaction as the charge, and never emptied.
        self.answers: dict[str, str] = {}
        self.operations: dict[str, Callable[[Json], Json]] = {
            "check": billing.check,
            "get-invoice": billing.get_invoice,
            "get-subscription": billing.get_subscription,
            "pay-invoice": billing.pay_invoice,
            "cancel-subscription": billing.cancel_subscription,
            "payment-page": billing.payment_page,
        }

    def verify(self, message_id: str, timestamp: str, signatures: str, body: bytes) -> None:
        digest = hmac.digest(self.key, f"{message_id}.{timestamp}.".encode() + body, "sha256")
        if not any(hmac.compare_digest(b"v1," + b64encode(digest), given.encode()) for given in signatures.split()):
            raise Refusal(401, "The signature does not match.")
        if abs(int(timestamp) - self.billing.now()) > TOLERANCE_SECONDS:
            raise Refusal(401, "The request's time is more than 5 minutes from ours.")

    def answer(self, operation: str, message_id: str, body: bytes) -> str:
        request = json.loads(body)
        if operation not in self.operations or request["operation"] != operation:
            raise Refusal(400, "The path and the body must name the same, known operation.")
        with self.lock:
            answer = self.answers.get(message_id) or json.dumps(self.operations[operation](request))
            if operation in ("pay-invoice", "cancel-subscription"):
                self.answers[message_id] = answer
            return answer


class Handler(BaseHTTPRequestHandler):
    server: BillingServer

    def do_POST(self) -> None:
        try:
            if not 0 <= (length := int(self.headers.get("content-length", 0))) <= MAX_BODY_BYTES:
                raise Refusal(413, "The body is too large.")
            body = self.rfile.read(length)
            signed = [self.headers.get(f"webhook-{name}", "") for name in ("id", "timestamp", "signature")]
            self.server.verify(*signed, body)
            status, answer = 200, self.server.answer(self.path.rpartition("/")[2], signed[0], body)
        except Refusal as refusal:
            status, answer = refusal.status, json.dumps({"error": str(refusal)})
        except (ValueError, KeyError, TypeError):
            status, answer = 400, json.dumps({"error": "The request does not follow the contract."})
        self.reply(status, answer.encode())

    def reply(self, status: int, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    if "BILLING_SECRET" not in os.environ:
        sys.exit("Set BILLING_SECRET to the connection's secret.")
    with BillingServer(int(sys.argv[1]) if sys.argv[1:] else 8400, os.environ["BILLING_SECRET"], Billing()) as server:
        print(f"Listening on http://127.0.0.1:{server.server_port}", flush=True)
        server.serve_forever()
