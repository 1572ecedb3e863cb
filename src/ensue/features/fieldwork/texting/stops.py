"""STOP and START. A STOP holds for every sender of the workspace."""

from ensue.core import phones
from ensue.core.keyring import Keyring
from ensue.features.fieldwork.texting.tables import TextConsent
from ensue.store.transaction import Transaction

_KEYWORDS = {
    **dict.fromkeys(("STOP", "STOPALL", "UNSUBSCRIBE", "CANCEL", "END", "QUIT", "REVOKE", "OPTOUT"), "stop"),
    **dict.fromkeys(("START", "UNSTOP"), "start"),
    **dict.fromkeys(("HELP", "INFO"), "help"),
}


def keyword(body: str) -> str | None:
    return _KEYWORDS.get(_letters(body))


def is_yes(body: str) -> bool:
    """Twilio takes it as a START. It is an answer as well, so it is no keyword."""
    return _letters(body) == "YES"


def is_stopped(tx: Transaction, keyring: Keyring, workspace_id: int, number: str) -> bool:
    # A STOP that came without a country code may be older than the workspace's country.
    forms = phones.spellings(number, phones.country_of(tx, workspace_id))
    said = tx.fetch(TextConsent, [(workspace_id, keyring.digest("phone", form)) for form in forms])
    return bool(said) and max(said, key=lambda row: row.at).is_stopped


def note(tx: Transaction, keyring: Keyring, workspace_id: int, number: str, at: int, *, stopped: bool) -> None:
    """The later word holds, in whichever order they arrive."""
    row = TextConsent(workspace_id, keyring.digest("phone", number), stopped, at)
    if not tx.insert_new([row]) and (tx.get(TextConsent, workspace_id, row.number, lock="wait") or row).at <= at:
        tx.upsert([row])


def _letters(body: str) -> str:
    """So that "Stop." and "opt-out" count too."""
    return "".join(filter(str.isalnum, body)).upper() if len(body) < 100 else ""
