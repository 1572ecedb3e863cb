"""Stripe as a billing provider."""

from ensue.features.billing.providers.stripe.charging import pay
from ensue.features.billing.providers.stripe.operations import cancel, get, payment_page

__all__ = ["cancel", "get", "pay", "payment_page"]
