"""The Python client of the HTTP API."""

from ensue.client.client import Client
from ensue.client.connection import ClientError

__all__ = ["Client", "ClientError"]
