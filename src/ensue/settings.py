"""Settings, all from the environment."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from ipaddress import ip_network
from pathlib import Path

DEFAULT_PORT = 8420
_LOG_LEVELS = ("debug", "info", "warning", "error")


class SettingsError(Exception):
    """Ensue cannot start as it is set up. The message says what to change."""


@dataclass(frozen=True)
class Settings:
    home: Path
    database_url: str | None = field(default=None, repr=False)
    url: str | None = None
    api_key: str | None = field(default=None, repr=False)
    secret_key: str | None = field(default=None, repr=False)
    smtp_url: str | None = field(default=None, repr=False)
    allow_hosts: tuple[str, ...] = ()
    relay_domains: tuple[str, ...] = ()
    proxies: tuple[str, ...] = ("127.0.0.1", "::1")  # whose X-Forwarded-For is believed
    calls_per_host: int = 100
    calls_per_connection: int = 10
    calls_in_all: int = 2000
    heartbeat_seconds: int = 30
    retention_days: int = 90
    log_level: str = "info"
    is_offline: bool = False  # the demo, which must reach nothing
    local_url: str = f"http://127.0.0.1:{DEFAULT_PORT}"

    @classmethod
    def from_environment(cls, environment: Mapping[str, str] = os.environ) -> "Settings":
        def text(name: str) -> str | None:
            return environment.get(f"ENSUE_{name.upper()}", "").strip() or None

        def number(name: str) -> int:
            value = text(name) or str(getattr(cls, name))
            if not value.isdecimal() or len(value) > 6 or int(value) < 1:
                raise SettingsError(f"ENSUE_{name.upper()} must be a whole number from 1 to 999999, not '{value}'.")
            return int(value)

        log_level = (text("log_level") or cls.log_level).lower()
        if log_level not in _LOG_LEVELS:
            raise SettingsError(f"ENSUE_LOG_LEVEL must be one of {', '.join(_LOG_LEVELS)}, not '{log_level}'.")
        proxies = tuple((text("proxies") or "").replace(",", " ").split()) or cls.proxies
        try:
            for proxy in proxies:
                ip_network(proxy, strict=False)
        except ValueError as error:
            raise SettingsError(f"ENSUE_PROXIES must list IP addresses or CIDR ranges: {error}.") from error
        return cls(
            home=Path(text("home") or "~/.ensue").expanduser(),
            database_url=text("database_url"),
            url=(text("url") or "").rstrip("/") or None,
            api_key=text("api_key"),
            secret_key=text("secret_key"),
            smtp_url=text("smtp_url"),
            allow_hosts=tuple((text("allow_hosts") or "").replace(",", " ").split()),
            relay_domains=tuple((text("relay_domains") or "").lower().replace(",", " ").split()),
            proxies=proxies,
            calls_per_host=number("calls_per_host"),
            calls_per_connection=number("calls_per_connection"),
            calls_in_all=number("calls_in_all"),
            heartbeat_seconds=number("heartbeat_seconds"),
            retention_days=number("retention_days"),
            log_level=log_level,
        )

    @property
    def base_url(self) -> str:
        return self.url or self.local_url

    @property
    def database(self) -> str:
        return self.database_url or f"sqlite:///{self.home / 'ensue.db'}"

    @property
    def api_key_file(self) -> Path:
        """Where a first start leaves the owner's key, and where the client looks when it is given none."""
        return self.home / "api-key"

    @property
    def secret_key_file(self) -> Path:
        return self.home / "secret-key"
