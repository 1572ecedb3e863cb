"""The ids, addresses and phone numbers that users supply, each brought to its one form."""

import re
from functools import lru_cache
from typing import Any

from email_validator import EmailNotValidError, validate_email

from ensue.catalog.fields import describe
from ensue.core.errors import Invalid

MAX_IDENTIFIER = 255
MAX_TAGS = 200
_PHONE_PUNCTUATION = re.compile(r"[\s().-]")
_PHONE = re.compile(r"\+?[0-9]{5,15}")


def identifier(value: Any, name: str) -> str:
    """An id is text; a whole number is taken as its digits."""
    text = str(value) if type(value) is int else value
    if not isinstance(text, str) or not text.strip() or not text.isprintable():
        raise Invalid(f"'{name}' must be one line of text or a whole number, not {describe(value)}.")
    if len(text) > MAX_IDENTIFIER:
        raise Invalid(f"'{name}' is longer than the limit of {MAX_IDENTIFIER} characters.")
    return text


def email_address(value: Any, name: str = "email") -> str:
    if not isinstance(value, str) or len(value) > 2 * MAX_IDENTIFIER:
        raise Invalid(f"'{name}' must be an email address, not {describe(value)}.")
    try:
        return _normal_address(value.strip())
    except EmailNotValidError as error:
        raise Invalid(f"'{name}' must be an email address, not {describe(value)}. {error}") from error


@lru_cache(maxsize=1024)
def _normal_address(text: str) -> str:
    return validate_email(text, check_deliverability=False, test_environment=True).normalized.lower()


def phone_number(value: Any, name: str = "phone") -> str:
    digits = _PHONE_PUNCTUATION.sub("", value) if isinstance(value, str) else ""
    if not _PHONE.fullmatch(digits):
        raise Invalid(f"'{name}' must be a phone number in text, such as \"+14155550134\", not {describe(value)}.")
    return digits


def tag_list(value: Any, name: str = "tags") -> list[str]:
    if len(value) > MAX_TAGS:
        raise Invalid(f"'{name}' has more than the limit of {MAX_TAGS} tags.")
    return list(dict.fromkeys(identifier(tag, name).strip() for tag in value))
