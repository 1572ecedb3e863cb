"""When a passing fault is tried again."""

_SECOND, _MINUTE, _HOUR = 1000, 60_000, 3_600_000
_WAITS = (5 * _SECOND, *(minutes * _MINUTE for minutes in (1, 2, 5, 10, 30)), _HOUR, 2 * _HOUR, 4 * _HOUR)


def retry_wait(failures: int, at_least: int | None = None) -> int | None:
    """Milliseconds to wait after this many failures, or None when the retries are used up."""
    return max(_WAITS[failures - 1], at_least or 0) if failures <= len(_WAITS) else None
