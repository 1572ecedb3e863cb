"""Stripe's REST API: its wire format, its errors and its money."""
