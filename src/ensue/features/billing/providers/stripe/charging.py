"""One intended charge of a Stripe invoice, however often it is attempted."""

from dataclasses import dataclass

from ensue.catalog.outcomes import Fault
from ensue.connectors.charges import Obstacle
from ensue.connectors.stripe import lookups
from ensue.connectors.stripe.client import OddAnswer, Refusal, Stripe, path
from ensue.connectors.stripe.objects import Charge, Invoice
from ensue.engine.context import Call
from ensue.features.billing.providers.contract import Charged, ChargeOrder
from ensue.features.billing.providers.stripe.calls import calling
from ensue.features.billing.providers.stripe.mapping import Found, failure_reason

_KEY_MEMORY_MS = 23 * 3_600_000  # Stripe may forget a key after 24 hours
_CLOCK_SKEW_S = 300


async def pay(call: Call, order: ChargeOrder) -> Charged:
    with calling(call) as (stripe, found):
        return await _Charging(stripe, found, order).run(call.services.clock.now())


@dataclass(slots=True)
class _Standing:
    invoice: Invoice
    attempts: lookups.Attempts

    def charge(self, charge_id: str | None) -> Charge | None:
        return next((charge for charge in self.attempts.charges if charge.id == charge_id), None)


@dataclass(slots=True)
class _Charging:
    stripe: Stripe
    found: Found
    order: ChargeOrder

    async def run(self, now: int) -> Charged:
        before, tried_at = await self._read(), self.order.first_tried_at
        method = self.order.payment_method_id or await lookups.default_method(self.stripe, before.invoice)
        ours = None if tried_at is None else await self._earlier_charge(before, tried_at)
        if tried_at is not None and ours is not None:
            return await self._replay(before, ours) if now - tried_at < _KEY_MEMORY_MS else self._report(before, ours)
        # No earlier attempt is known to have got through, so the request may be a real charge, and is checked as one.
        if obstacle := _obstacle(before, method):
            return self._skip(before, obstacle)
        try:
            await self._post()
        except Refusal as refusal:
            if refusal.kind != "permanent":
                raise
            return self._refused(await self._read_outcome(), refusal, method)
        return await self._accepted(before, await self._read_outcome())

    async def _read(self) -> _Standing:
        invoice = await self.stripe.find("invoices", self.order.invoice_id, Invoice)
        if invoice is None:
            raise Fault(f"Stripe has no invoice '{self.order.invoice_id}'")
        if invoice.status == "draft":
            raise Fault(f"The invoice '{invoice.id}' is a draft in Stripe, and paying it would finalize it")
        return _Standing(invoice, await lookups.attempts_at(self.stripe, invoice))

    async def _read_outcome(self) -> _Standing:
        """Money may have moved, so no fault here is a reason to give up on finding out."""
        try:
            return await self._read()
        except Fault as fault:
            fault.kind = "passing" if fault.kind == "permanent" else fault.kind
            raise

    async def _post(self) -> None:
        """Stripe refuses a key that comes with other parameters, so none of these depends on what was read."""
        where, wanted = path("invoices", self.order.invoice_id), {"payment_method": self.order.payment_method_id}
        await self.stripe.request("POST", f"{where}/pay", Invoice, wanted, self.order.key)

    async def _earlier_charge(self, standing: _Standing, tried_at: int) -> Charge | None:
        """The charge that an earlier attempt made. One that cannot be traced to anyone is taken for it."""
        untraced = None
        for charge in standing.attempts.charges:
            if charge.created < tried_at // 1000 - _CLOCK_SKEW_S:
                break
            keys = await lookups.keys_behind(self.stripe, charge)
            if self.order.key in keys:
                return charge
            untraced = untraced or (None if keys else charge)
        return untraced

    async def _replay(self, before: _Standing, ours: Charge) -> Charged:
        try:
            await self._post()
        except Refusal as refusal:
            # Stripe replays a 500 for as long as it keeps the key, so then only the charge can tell.
            if refusal.kind != "permanent" and (refusal.status or 0) < 500:
                raise
            after = await self._read_outcome()
            return self._report(after, after.charge(refusal.problem.charge) or after.charge(ours.id) or ours)
        return await self._accepted(before, await self._read_outcome(), ours)

    async def _accepted(self, before: _Standing, after: _Standing, ours: Charge | None = None) -> Charged:
        new = [charge for charge in after.attempts.charges if before.charge(charge.id) is None]
        if charge := next((c for c in new if c.status != "failed"), None) or after.charge(ours.id if ours else None):
            return self._report(after, charge)
        if new:
            return self._report(after, new[0])
        self.found.invoice(after.invoice)
        if after.invoice.status == "paid":  # from the customer's balance, for one
            return Charged("succeeded", self.found.records)
        if after.attempts.is_pending:
            return Charged("pending", self.found.records)
        raise OddAnswer("the payment", "it was accepted, yet the invoice is unpaid and no payment is under way")

    def _refused(self, after: _Standing, refusal: Refusal, method: str | None) -> Charged:
        problem = refusal.problem
        if charge := after.charge(problem.charge):
            return self._report(after, charge)
        if after.invoice.owed <= 0 or after.attempts.is_pending:  # the customer was quicker
            return self._skip(after, "invoice_settled" if after.invoice.owed <= 0 else "payment_pending")
        is_unpayable = refusal.status == 400 and method is None and problem.type == "invalid_request_error"
        if not problem.message or (refusal.status != 402 and not is_unpayable):
            raise refusal
        self.found.invoice(after.invoice)
        return Charged("failed", self.found.records, problem.charge, method, problem.message)

    def _report(self, standing: _Standing, charge: Charge) -> Charged:
        self.found.invoice(standing.invoice)
        self.found.payment(charge, standing.invoice, is_retry=True)
        return Charged(charge.status, self.found.records, charge.id, charge.payment_method, failure_reason(charge))

    def _skip(self, standing: _Standing, obstacle: Obstacle) -> Charged:
        self.found.invoice(standing.invoice)
        return Charged("skipped", self.found.records, reason=obstacle)


def _obstacle(standing: _Standing, method: str | None) -> Obstacle | None:
    if standing.invoice.owed <= 0:
        return "invoice_settled"
    if standing.attempts.is_pending:
        return "payment_pending"
    if standing.invoice.next_payment_attempt is not None:
        return "provider_retry_planned"
    if any(c.forbids_retry and method in (None, c.payment_method) for c in standing.attempts.charges):
        return "do_not_retry"
    return None
