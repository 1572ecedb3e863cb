"""Words for why a connection failed."""

import os
import socket
import ssl


def describe_cause(error: BaseException) -> str | None:
    """Describe the system error behind a client library's exception, whose own text may quote a URL."""
    cause: BaseException | None = error
    description = None
    while cause is not None:
        if isinstance(cause, ssl.SSLCertVerificationError) and (reason := getattr(cause, "verify_message", None)):
            return f"its certificate is not trusted ({reason})"
        if isinstance(cause, ssl.SSLError):
            description = "TLS failed" + (f" ({reason})" if (reason := getattr(cause, "reason", None)) else "")
        elif isinstance(cause, socket.gaierror):
            description = "its name could not be resolved"
        elif isinstance(cause, OSError) and cause.errno:
            description = os.strerror(cause.errno).lower()
        cause = cause.__cause__
    return description
