"""Which field each column of a file goes to."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence

from msgspec import Struct

from ensue.catalog.fields import describe
from ensue.core.errors import Invalid
from ensue.features.audience.transfer import consent_words
from ensue.features.audience.transfer.cells import unguarded
from ensue.language.errors import suggest

PROPERTY = "properties."
AS_JSON = ":json"
ALL_PROPERTIES = "properties:json"
IGNORE = "ignore"
LISTS = ("tags", "segments")

_CHANNEL = "(email|emails|marketing|emailmarketing|newsletter)?"
_OPT_OUT = "(unsubscribed?|unsub|opt(ed)?out)"
_SPELLINGS = {
    "email": "(contact|customer|primary|work|your|subscriber)?e?mail(address|addr|adresse|id)?|courriel"
    "|correo(electronico)?|adressee?mail|email1value",
    "phone": "(contact|customer|primary|your)?((mobile|cell|tele)?phone|mobile|cell|tel)(number|no)?"
    "|telefono?|phone1value",
    "first_name": "(contact|customer)?(first|given|fore|f)name|first|vorname|prenom",
    "last_name": "(contact|customer)?(last|family|sur|l)name|last|nachname",
    "unsubscribed": f"(is|has|hasbeen)?{_CHANNEL}{_OPT_OUT}((from|of)(all)?{_CHANNEL})?|donot(e?mail|contact)|dnc"
    "|noemail|(is)?suppressed|abgemeldet",
    "unsubscribed_at": f"{_OPT_OUT}(at|on|date|time|timestamp)|date{_OPT_OUT}",
    "subscribed": f"(is|accepts)?{_CHANNEL}(subscribed?|opt(ed)?in|consent)(to{_CHANNEL})?|accepts(email)?marketing"
    "|newsletter",
    "status": f"{_CHANNEL}(subscription|subscriber|consent|optin)?status",
    "timezone": "timezone(name)?|tz",
    "tags": "tags?|labels",
    "segments": "segments?|lists",
    "account_id": "account(id)?",
    "location_id": "locationid",
    "id": "ensueid",
}
_KNOWN = re.compile("|".join(f"(?P<{target}>{spellings})" for target, spellings in _SPELLINGS.items()))
_HINTS_AT_OPT_OUT = re.compile("unsub|opt(ed)?out|donot(e?mail|contact|send)|suppress")
_NOT_A_LETTER = re.compile(r"[\W_]+")
_REPEATABLE = (IGNORE, *LISTS, *consent_words.TARGETS)
_CHOICES = (*_SPELLINGS, "property", IGNORE)


class Column(Struct):
    heading: str
    target: str  # a field, "properties.<name>" or "ignore"


class Headings:
    plural = "contacts"
    if_no_header = (
        "The file needs a header row with a column for the email or the phone. "
        "If it has one under another name, map it, such as 'Contact=email'."
    )

    def __init__(self, mapping: Sequence[str] = ()) -> None:
        """Each entry of `mapping` is HEADING=FIELD."""
        self._chosen: dict[str, str] = {}
        for entry in mapping:
            heading, target = read_mapping(re.sub(r"=\s*account\s*$", "=account_id", entry), _CHOICES)
            self._chosen[heading] = target

    def likeness(self, cells: Sequence[str]) -> int:
        """How many fields a row names. It is 0 for a row that cannot be the header."""
        targets = {self._chosen.get(cell.casefold()) or known_target(cell) for cell in cells}
        return len(targets & _SPELLINGS.keys()) if targets & {"email", "phone"} else 0

    def columns(self, header: Sequence[str]) -> list[Column]:
        require_columns(self._chosen, header)
        columns = []
        taken = dict.fromkeys(self._chosen.values(), "")
        for number, heading in enumerate(header, 1):
            target = self._chosen.get(heading.casefold()) or _unmapped_target(heading, taken)
            if target == "property":
                target = PROPERTY + (unguarded(heading) or f"column_{number}")
            columns.append(Column(heading, target))
            taken.setdefault(target, plain(heading))
        self._refuse_doubts(columns)
        return columns

    def _refuse_doubts(self, columns: list[Column]) -> None:
        refuse_repeats(columns, _REPEATABLE)
        for heading in (column.heading for column in columns if column.target not in consent_words.TARGETS):
            is_settled = heading.casefold() in self._chosen or heading.startswith(PROPERTY)
            if not is_settled and _HINTS_AT_OPT_OUT.search(plain(heading)):
                raise Invalid(
                    f"The column {describe(heading)} may hold opt-outs. Say what it is with a mapping: "
                    f"'{heading}=unsubscribed' or '{heading}=property'."
                )


def read_mapping(entry: str, choices: Sequence[str]) -> tuple[str, str]:
    """The heading, case-folded, and its target."""
    heading, sign, target = (part.strip() for part in entry.rpartition("="))
    if not sign or not heading:
        raise Invalid(f"A mapping is written COLUMN=FIELD, such as Contact=email, not {describe(entry)}.")
    if target not in choices and not (target.startswith(PROPERTY) and target != PROPERTY):
        hint = suggest(target[:100], choices) or f" Choose from {', '.join(choices)}."
        raise Invalid(f"A column cannot go to {describe(target)}.{hint} A property is properties.NAME.")
    return heading.casefold(), target


def require_columns(mapped: Collection[str], header: Sequence[str]) -> None:
    for missing in set(mapped) - {cell.casefold() for cell in header}:
        raise Invalid(f"The file has no column {describe(missing)}.{suggest(missing[:100], header)}")


def refuse_repeats(columns: Sequence[Column], repeatable: Collection[str]) -> None:
    first: dict[str, int] = {}
    for number, column in enumerate(columns, 1):
        if column.target not in repeatable and first.setdefault(column.target, number) != number:
            raise Invalid(
                f"Columns {first[column.target]} and {number} ({describe(column.heading)}) both go to "
                f"{describe(column.target)}. Rename or remove one."
            )


def known_target(heading: str) -> str | None:
    found = _KNOWN.fullmatch(plain(heading)) if len(heading) < 60 else None
    return found.lastgroup if found else None


def property_heading(name: str) -> str:
    """The heading that is read back as this property, or as its JSON where the name ends in ':json'."""
    is_taken = known_target(name) or name.startswith(PROPERTY) or name == ALL_PROPERTIES
    return PROPERTY + name if is_taken else name


def _unmapped_target(heading: str, taken: Mapping[str, str]) -> str:
    if heading == ALL_PROPERTIES or (heading.startswith(PROPERTY) and heading != PROPERTY):
        return heading
    target = known_target(heading)
    # "Mobile" after "Phone" is a property, while a second "Phone" is refused.
    is_second = target not in _REPEATABLE and target in taken and taken[target or ""] != plain(heading)
    return "property" if target is None or is_second else target


def plain(heading: str) -> str:
    return _NOT_A_LETTER.sub("", unicodedata.normalize("NFKD", heading).lower())
