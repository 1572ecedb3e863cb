"""Making a value safe for the place where it lands."""

import html
import re
from collections.abc import Callable
from typing import Literal
from urllib.parse import quote

from ensue.language.expr.numbers import read_numeral

Escape = Literal["text", "html", "header", "url", "slack", "soql", "csv"]

_LINK_ATTRIBUTE = re.compile(r"""\s(?:href|src|action|background)\s*=\s*("[^"]*|'[^']*|[^\s"']*)\Z""", re.IGNORECASE)
_LINK_SCHEMES = ("https://", "http://", "mailto:", "tel:")
_LONGEST_TAG = 4096
_WHITE_SPACE = re.compile(r"\s")
_CONTROLS = dict.fromkeys((*range(0x20), *range(0x7F, 0xA0), 0x2028, 0x2029), " ")
_SOQL = str.maketrans(
    {"\\": r"\\", "'": r"\'", '"': r"\"", "\n": r"\n", "\r": r"\r", "\t": r"\t", "\b": r"\b", "\f": r"\f"}
)


def _url(text: str) -> str:
    # Dots are otherwise safe, but a segment made only of them would climb the path.
    return quote(text, safe="", errors="replace") if text.strip(".") else "%2E" * len(text)


def _csv(text: str) -> str:
    if text.startswith(("=", "+", "-", "@", "\t", "\r")) and read_numeral(text) is None:
        text = "'" + text  # A spreadsheet would run it as a formula.
    return '"' + text.replace('"', '""') + '"' if any(mark in text for mark in ',"\r\n') else text


ESCAPERS: dict[Escape, Callable[[str], str]] = {
    "text": str,
    "html": html.escape,
    "header": lambda text: text.translate(_CONTROLS),
    "url": _url,
    "slack": lambda text: html.escape(text, quote=False),
    "soql": lambda text: text.translate(_SOQL),
    "csv": _csv,
}


class Landing:
    """Follows the author's text, to say how a value that comes next is to be escaped."""

    def __init__(self, escape: Escape) -> None:
        self._escape = escape
        self._is_start = True
        self._open_tag = ""

    def passed(self, literal: str) -> None:
        self._is_start = False
        if self._escape == "html":
            text = self._open_tag + literal
            start = text.rfind("<")
            is_open = start > text.rfind(">") and text[start + 1 : start + 2].isalpha()
            self._open_tag = text[start : start + _LONGEST_TAG] if is_open else ""

    def escaper(self) -> Callable[[str], str]:
        is_start, tag = self._is_start, self._open_tag
        self.passed("x")
        if self._escape == "url" and is_start:
            return str  # the base of the URL
        if not tag:
            return ESCAPERS[self._escape]
        link = _LINK_ATTRIBUTE.search(tag)
        return _attribute if link is None else _url if link[1].lstrip("\"'") else _link


def _attribute(text: str) -> str:
    """White space would end a value that has no quotes around it."""
    return _WHITE_SPACE.sub(lambda found: f"&#{ord(found[0])};", html.escape(text))


def _link(text: str) -> str:
    """The start of a link is a URL, but not one that runs a script."""
    return _attribute(text) if text.lower().startswith(_LINK_SCHEMES) else _url(text)
