"""The words in which a file says whether someone has opted out."""

import re
from functools import lru_cache

from ensue.core.errors import Invalid

YES = ("true", "t", "yes", "y", "1", "1.0", "x", "✓", "✔", "ja", "oui", "si", "sí", "wahr", "vrai", "verdadero")
NO = ("false", "f", "no", "n", "0", "0.0", "nein", "non", "falsch", "faux", "falso")
_OUT = ("unsubscribed", "unsubscribe", "unsub", "optout", "optedout", "donotemail", "donotcontact", "suppressed")
_NOT_TO_MAIL = ("cleaned", "bounced", "complained", "notsubscribed", "nonsubscribed", "neversubscribed")
_STATES = dict.fromkeys(_OUT + _NOT_TO_MAIL, True) | dict.fromkeys(("subscribed", "optin", "optedin"), False)
_MEANINGS = {
    "unsubscribed": _STATES | dict.fromkeys(YES, True) | dict.fromkeys(NO, False),
    # A cross may tick the box or strike it out.
    "subscribed": _STATES | {word: False for word in YES if word != "x"} | dict.fromkeys(NO, True),
    "status": _STATES | {"active": False},
    "unsubscribed_at": _STATES,
}
_EXPECTED = {"status": "subscribed or unsubscribed", "unsubscribed_at": "a date, or nothing"}
_FILLERS = re.compile(r"(?<=\w)[\s_-]+(?=\w)")
_DATE = re.compile(r"[1-9]\d{3}|\d[./-]\d+[./-]\d")

TARGETS = tuple(_MEANINGS)


@lru_cache(maxsize=256)
def has_opted_out(target: str, text: str) -> bool:
    meaning = _MEANINGS[target].get(_FILLERS.sub("", text[:50].lower()))
    if meaning is not None:
        return meaning
    if target == "unsubscribed_at" and _DATE.search(text):
        return True
    raise Invalid(f"This does not say whether the person has opted out. Write {_EXPECTED.get(target, 'yes or no')}.")
