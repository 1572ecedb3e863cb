"""What the assistant adds to the catalog."""

from ensue.catalog.declarations import ConnectionKind, Feature
from ensue.catalog.fields import Field, like
from ensue.features.data.urls import check_url

DEFAULT_MODEL = "claude-sonnet-5-6"
DEFAULT_URL = "https://api.anthropic.com"


_check_word = like("[!-~]+", "one word, with no spaces")

ANTHROPIC = ConnectionKind(
    "anthropic",
    "Claude, for the assistant in the editor.",
    (
        Field("api_key", description="From the Claude Console.", required=True, check=_check_word),
        Field("model", description=f"{DEFAULT_MODEL} by default.", check=_check_word),
        Field("base_url", description=f"{DEFAULT_URL} by default.", check=check_url),
    ),
    shown=("model", "base_url"),
    check="ensue.assistant.claude:check",
)

FEATURE = Feature(connections=(ANTHROPIC,))
