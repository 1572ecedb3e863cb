"""Requests to a server: finding it, exact JSON both ways, and refusals as exceptions."""

import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, Self

import httpx

from ensue.language.jsoncodec import dumps, exact, loads_stored
from ensue.settings import Settings

_RETRY_WAITS_S = (0.2, 0.5, 1.0)
_DOWNLOAD_PATIENCE_S = 600  # an export reads every contact before it can write its header


class ClientError(Exception):
    """The server refused, or could not be reached (`status` is then None). `problem` is its whole answer."""

    def __init__(self, message: str, status: int | None = None, problem: Mapping[str, Any] | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.problem = problem or {}


class Connection:
    def __init__(self, url: str | None = None, api_key: str | None = None, *, timeout: float = 30) -> None:
        """The defaults are ENSUE_URL and ENSUE_API_KEY, or else the server on this machine and its owner's key."""
        settings = Settings.from_environment()
        self.url = (url or settings.base_url).rstrip("/")
        key = api_key or settings.api_key
        # The key on disk is for this machine's own server, and goes to no other.
        if not key and (self.url == settings.url or self.url.startswith(("http://127.0.0.1:", "http://localhost:"))):
            with suppress(OSError):
                key = settings.api_key_file.read_text().strip()
        if not key:
            raise ClientError("There is no API key. Set ENSUE_API_KEY, or start a server here with 'ensue serve'.")
        self.authorization = f"Bearer {key}"
        try:
            headers = {"authorization": self.authorization, "content-type": "application/json"}
            self._http = httpx.Client(base_url=f"{self.url}/api/v1", headers=headers, timeout=timeout)
        except (httpx.InvalidURL, UnicodeError) as error:
            raise ClientError(f"The server's URL or the API key is not valid: {error}") from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def request(self, method: str, path: str, body: Any = None, *, retry: bool = False, **query: Any) -> Any:
        """Call any route under /api/v1. Bytes are sent as they are, anything else as JSON."""
        try:
            content = body if body is None or isinstance(body, bytes) else dumps(exact(body)).encode()
        except ValueError as error:
            raise ClientError(f"This cannot be sent as JSON: {error}") from error
        parameters = {name: value for name, value in query.items() if value is not None}
        for wait in _RETRY_WAITS_S if retry else ():
            try:
                return self._send(method, path, content, parameters)
            except ClientError as error:
                if error.status not in (None, 502, 503, 504):
                    raise
            time.sleep(wait)
        return self._send(method, path, content, parameters)

    def each(self, path: str, **query: Any) -> Iterator[dict[str, Any]]:
        """Every entry of a list, fetched a page at a time."""
        page = {"next": query.pop("cursor", None)}
        while True:
            page = self.request("GET", path, cursor=page["next"], **query)
            yield from page["data"]
            if not page["next"]:
                return

    def download(self, path: str, **query: Any) -> Iterator[bytes]:
        """An answer of any size, a block at a time."""
        parameters = {name: value for name, value in query.items() if value is not None}
        patience = httpx.Timeout(self._http.timeout.connect, read=_DOWNLOAD_PATIENCE_S)
        with self._reaching(), self._http.stream("GET", path, params=parameters, timeout=patience) as response:
            if not response.is_success:
                response.read()
                self._answer(response)
            yield from response.iter_bytes()

    def upload(self, path: str, blocks: Iterable[bytes], media_type: str) -> Any:
        """Post a body of any size, a block at a time."""
        with self._reaching():
            return self._answer(self._http.post(path, content=blocks, headers={"content-type": media_type}))

    def _send(self, method: str, path: str, content: bytes | None, parameters: dict[str, Any]) -> Any:
        with self._reaching():
            response = self._http.request(method, path, content=content, params=parameters)
        return self._answer(response)

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except (httpx.InvalidURL, UnicodeError) as error:
            raise ClientError(f"This cannot be part of a URL: {error}") from error
        except httpx.HTTPError as error:
            raise ClientError(f"Cannot reach Ensue at {self.url} ({error}). Is 'ensue serve' running?") from error

    def _answer(self, response: httpx.Response) -> Any:
        try:
            answer = loads_stored(response.content)
        except ValueError:
            answer = None
        if not isinstance(answer, dict):
            raise ClientError(f"{self.url} answered {response.status_code}, not as Ensue does.", response.status_code)
        if not response.is_success:
            raise ClientError(answer.get("detail") or response.reason_phrase, response.status_code, answer)
        return answer
