"""Identifiers that sort in the order in which they were made."""

import secrets
import threading
import time

_PROCESS = secrets.token_hex(4)
_lock = threading.Lock()
_last = 0


def next_rank() -> int:
    """A number that only grows within this process. It orders things and dates nothing, so it ignores the clock."""
    global _last
    with _lock:
        _last = max(_last + 1, time.time_ns() // 1000)
        return _last


def new_id(prefix: str) -> str:
    return f"{prefix}_{next_rank():014x}{_PROCESS}"
