"""Secrets for signed webhooks."""

import secrets
from base64 import b64encode


def new_secret():
    return "whsec_" + b64encode(secrets.token_bytes(32)).decode()
