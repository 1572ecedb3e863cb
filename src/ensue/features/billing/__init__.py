"""Billing: invoices, subscriptions, payments and quotes, their events, and what is done about them."""
