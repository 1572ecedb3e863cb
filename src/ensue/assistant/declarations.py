"""What the assistant adds to the catalog."""

import re

from ensue.catalog.declarations import ConnectionKind, Feature
from ensue.catalog.fields import Field
from ensue.features.data.urls import is_absolute

DEFAULT_MODEL = "claude-sonnet-5-6"
DEFAULT_URL = "https://api.anthropic.com"


def _check_word(word: str) -> None:
    if not re.fullmatch(r"[!-~]+", word):
        raise ValueError("it is one word, with no spaces")


def _check_url(url: str) -> None:
    if not is_absolute(url):
        raise ValueError("a URL begins with https:// or http://")


ANTHROPIC = ConnectionKind(
    "anthropic",
    "Claude, for the assistant in the editor.",
    (
        Field("api_key", description="From the Claude Console.", required=True, check=_check_word),
        Field("model", description=f"{DEFAULT_MODEL} by default.", check=_check_word),
        Field("base_url", description=f"{DEFAULT_URL} by default.", check=_check_url),
    ),
    shown=("model", "base_url"),
    check="ensue.assistant.claude:check",
)

FEATURE = Feature(connections=(ANTHROPIC,))
