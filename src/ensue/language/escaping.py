"""Making a value safe for the place where it lands."""

import html
from collections.abc import Callable
from typing import Literal
from urllib.parse import quote

from ensue.language.expr.numbers import read_numeral

Escape = Literal["text", "html", "header", "url", "slack", "soql", "csv"]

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
