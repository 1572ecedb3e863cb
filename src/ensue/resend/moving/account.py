"""Reading a Resend account. Only GET is ever sent."""

import time
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import quote

import httpx

from ensue.language.jsoncodec import loads_stored

_PAGE = 100
_WAITS_S = (1, 2, 4, 8, 15, 30, 60, 60)
_LONGEST_WAIT_S = 300


class AccountError(Exception):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Account:
    def __init__(self, url: str, key: str, pause: Callable[[float], None] = time.sleep) -> None:
        self._url, self._pause = url.rstrip("/"), pause
        try:
            headers = {"authorization": f"Bearer {key.strip()}", "user-agent": "ensue"}
            self._http = httpx.Client(base_url=self._url, headers=headers, timeout=30)
        except (httpx.InvalidURL, UnicodeError) as error:
            raise AccountError("Resend's URL or API key is not valid.") from error
        if self._http.base_url.scheme not in ("http", "https") or not key.strip().isprintable():
            raise AccountError("Resend's URL must begin with https://, and its API key must be one line.")

    def close(self) -> None:
        self._http.close()

    def item(self, *path: str) -> dict[str, Any]:
        return self._get(path, {})

    def pages(self, *path: str) -> Iterator[list[dict[str, Any]]]:
        query: dict[str, Any] = {"limit": _PAGE}
        while True:
            page = self._get(path, query)
            data = page.get("data")
            if not isinstance(data, list) or not all(isinstance(each, dict) and each.get("id") for each in data):
                raise AccountError(f"{self._url} did not answer /{'/'.join(path)} with a list, as Resend does.")
            yield data
            if not page.get("has_more"):
                return
            if not data or data[-1]["id"] == query.get("after"):
                raise AccountError(f"The list at {self._url}/{'/'.join(path)} has more, but does not move on.")
            query["after"] = data[-1]["id"]

    def every(self, *path: str) -> list[dict[str, Any]]:
        return [item for page in self.pages(*path) for item in page]

    def _get(self, path: tuple[str, ...], query: dict[str, Any]) -> dict[str, Any]:
        target = "/" + "/".join(quote(str(part), safe="") for part in path)
        for wait in _WAITS_S:
            try:
                response = self._http.get(target, params=query)
            except httpx.ConnectError as error:
                raise AccountError(f"Cannot reach Resend at {self._url} ({error}).") from error
            except httpx.HTTPError as error:
                failure = AccountError(f"Resend did not answer {target} ({error}).")
                self._pause(wait)
                continue
            answer = _object(response)
            if response.is_success and answer is not None:
                return answer
            failure = _refusal(target, response.status_code, answer)
            asked = response.headers.get("retry-after", "")
            seconds = int(asked) if asked.isdecimal() else wait
            if (response.status_code != 429 and response.status_code < 500) or seconds > _LONGEST_WAIT_S:
                break
            self._pause(seconds)
        raise failure


def _object(response: httpx.Response) -> dict[str, Any] | None:
    try:
        answer = loads_stored(response.content)
    except ValueError:
        return None
    return answer if isinstance(answer, dict) else None


def _refusal(target: str, status: int, answer: dict[str, Any] | None) -> AccountError:
    cause = str((answer or {}).get("message") or "the answer is not Resend's")[:500].rstrip(".")
    hint = " Check the key: it needs full access." if status in (400, 401, 403) else ""
    return AccountError(f"Resend answered {status} to {target}: {cause}.{hint}", status)
