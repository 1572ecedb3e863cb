"""From the text of a cell to the value of a field."""

import re
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from typing import Any

from ensue.catalog.fields import Field
from ensue.catalog.record_fields import moment
from ensue.core.errors import Invalid
from ensue.features.audience.transfer import cells
from ensue.features.audience.transfer.consent_words import NO, YES
from ensue.features.audience.transfer.headings import plain
from ensue.features.fieldwork.record_import import amounts, dates
from ensue.features.fieldwork.record_import.conventions import Convention

_NUMBERS = ("decimal", "number", "integer")
_MOMENT = moment("").check
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+")
_SPREADSHEET_ERROR = re.compile(r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|#+)")
NOTHING = ("-", "\u2013", "\u2014", "n/a", "na", "null", "none")
# What other systems call a status, where the kind has no status of that name itself.
_OTHER_WORDS = {
    "canceled": ("cancelled",),
    "void": ("voided",),
    "issued": ("sent", "open", "unpaid", "outstanding", "awaitingpayment", "partiallypaid"),
    "overdue": ("pastdue",),
    "approved": ("accepted",),
    "declined": ("rejected",),
    "completed": ("complete", "done", "finished"),
    "done": ("complete", "completed"),
    "started": ("inprogress",),
    "on_my_way": ("enroute", "ontheway"),
}


class Values:
    def __init__(self, date_order: str | None, decimal_mark: str | None) -> None:
        self.dates = Convention("--dates", {"dmy": "the day first", "mdy": "the month first"}, date_order)
        self.marks = Convention("--decimal", {".": "a decimal point", ",": "a decimal comma"}, decimal_mark)

    @staticmethod
    def may_be_ambiguous(field: Field) -> bool:
        return field.type in _NUMBERS or field.check is _MOMENT

    def notice(self, line: int, field: Field, text: str) -> None:
        with suppress(Invalid):
            if field.check is _MOMENT:
                self.dates.notice(line, dates.parse(cells.unguarded(text)))
            else:
                self.marks.notice(line, amounts.parse(cells.unguarded(text)).readings)

    def read(self, field: Field, text: str) -> Any:
        """None for a cell that says that there is no value."""
        if _SPREADSHEET_ERROR.fullmatch(text):
            raise Invalid("This is a spreadsheet's error, not a value.")
        if (self.may_be_ambiguous(field) or field.type == "boolean") and text.lower() in NOTHING:
            return None
        value = self._value(field, cells.unguarded(text))
        if problem := field.problem(value):
            raise Invalid(f"It {problem}")
        return value

    def _value(self, field: Field, text: str) -> Any:
        if field.check is _MOMENT:
            return self.dates.choose(dates.parse(text))
        if field.type in _NUMBERS:
            number: Decimal = self.marks.choose(amounts.parse(text).readings)
            return int(number) if field.type == "integer" and number == int(number) else number
        text = str(text)
        if field.type == "boolean":
            if text.lower() not in YES + NO:
                raise Invalid("Write yes or no.")
            return text.lower() in YES
        if field.type in ("array", "object"):
            return cells.read_json(text) if field.type == "object" or text.startswith("[{") else cells.read_list(text)
        if field.choices:
            return _words(field.choices).get(plain(text), text)
        if _ROUNDED.fullmatch(text):
            raise Invalid("A spreadsheet has rounded this. Format the column as text, and fill it in again.")
        if field.name.endswith("email"):
            return cells.read_address(text)
        if field.name == "currency":
            return text.upper()
        return cells.read_phone(text) if field.name == "phone" else text


@lru_cache(maxsize=64)
def _words(choices: tuple[str, ...]) -> dict[str, str]:
    others = {word: choice for choice in choices for word in _OTHER_WORDS.get(choice, ())}
    return others | {plain(choice): choice for choice in choices}
