"""The fields of a form, hosted or waited for, and reading what a person typed into them."""

import re
from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from typing import Any

from ensue.catalog.fields import Field, describe, problems

MAX_FIELDS = 100
MAX_ANSWER = 10_000

FORM_FIELD = (
    Field("name", required=True),
    Field("label"),
    Field("type", choices=("text", "textarea", "email", "number", "date", "select", "checkbox")),
    Field("required", "boolean"),
    Field("options", "array"),
)
_NUMBER = re.compile(r"[+-]?[0-9]{1,50}(\.[0-9]{1,50})?")
_ADDRESS = re.compile(r"[^\s@]+@[^\s@]+")


def check_form_fields(fields: list[Any]) -> None:
    if not 0 < len(fields) <= MAX_FIELDS:
        raise ValueError(f"a form has from 1 to {MAX_FIELDS} fields")
    for number, field in enumerate(fields, 1):
        if not isinstance(field, dict):
            raise ValueError(f"field {number} must be an object with a 'name', not {describe(field)}")
        if found := problems(FORM_FIELD, field, closed=True):
            raise ValueError(f"field {number}: {'; '.join(found)}")
        if not re.fullmatch(r"[A-Za-z]\w{0,99}", field["name"], re.ASCII):
            raise ValueError(f"field {number}: a name is a letter, then letters, digits and '_'")
        options = field.get("options") or []
        if (field.get("type") == "select") != bool(options) or not all(isinstance(each, str) for each in options):
            raise ValueError(f"field {number}: 'options', a list of texts, goes with the type select")
    if len({field["name"] for field in fields}) < len(fields):
        raise ValueError("two fields have the same name")


def read_form(fields: list[dict[str, Any]], given: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    """The values of the declared fields, null where left empty; and by field, what is wrong."""
    values, errors = {}, {}
    for field in fields:
        name, raw = field["name"], given.get(field["name"])
        text = "" if raw is None or raw is False else str(raw).replace("\r\n", "\n").strip()
        try:
            if isinstance(raw, dict | list):
                raise ValueError("Give one value.")
            values[name] = _read(field, text)
            if field.get("required") and (values[name] is None or values[name] is False):
                raise ValueError("This is required.")
        except ValueError as error:
            errors[name] = str(error)
    return values, errors


def _read(field: Mapping[str, Any], text: str) -> Any:
    kind = field.get("type")
    if kind == "checkbox":
        return text.lower() not in ("", "false", "0", "no", "off")
    if not text:
        return None
    if len(text) > MAX_ANSWER:
        raise ValueError(f"This is longer than the limit of {MAX_ANSWER:,} characters.")
    if kind == "number":
        if not _NUMBER.fullmatch(text):
            raise ValueError("Give a number such as 1250.50, with no thousands separator.")
        return Decimal(text) if "." in text else int(text)
    if kind == "date":
        try:
            return date.fromisoformat(text).isoformat()
        except ValueError:
            raise ValueError("Give a date such as 2027-03-01.") from None
    if kind == "email" and not _ADDRESS.fullmatch(text):
        raise ValueError("Give an email address.")
    if kind == "select" and text not in [option.strip() for option in field["options"]]:
        raise ValueError("Choose one of the options.")
    return text
