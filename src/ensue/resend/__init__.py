"""Resend's API under /resend, as an adapter over the service functions; and moving in from Resend."""

PREFIX = "/resend"
