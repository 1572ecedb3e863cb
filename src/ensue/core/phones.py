"""Phone numbers as people type them, read by the workspace's country."""

from functools import lru_cache

from ensue.core.errors import Invalid
from ensue.core.identifiers import phone_number
from ensue.core.workspaces import workspace
from ensue.store.transaction import Transaction


def country_of(tx: Transaction, workspace_id: int) -> str | None:
    return workspace(tx, workspace_id).phone_country


def normal(digits: str, country: str | None) -> str:
    """As +14155550134 where that can be told, and otherwise as it is. `digits` come from `phone_number`."""
    return _international(digits, country) or digits


def is_whole(digits: str) -> bool:
    return _international(digits, None) is not None


@lru_cache(maxsize=4096)
def _international(digits: str, country: str | None) -> str | None:
    if country is None and not digits.startswith("+"):
        return None
    import phonenumbers  # slow to load, and many installs have no phones

    try:
        number = phonenumbers.parse(digits, country)
    except phonenumbers.NumberParseException:
        return None
    fits = phonenumbers.is_possible_number_with_reason(number) == phonenumbers.ValidationResult.IS_POSSIBLE
    return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164) if fits else None


def in_workspace(tx: Transaction, workspace_id: int, digits: str) -> str:
    return normal(digits, country_of(tx, workspace_id))


def spellings(digits: str, country: str | None) -> set[str]:
    """All that this number may be stored as: a contact can be older than the workspace's country."""
    whole = normal(digits, country)
    if country is None or not whole.startswith("+"):
        return {digits, whole}
    import phonenumbers

    code = str(phonenumbers.country_code_for_region(country))
    national, trunk = whole[1:].removeprefix(code), phonenumbers.ndd_prefix_for_region(country, True) or ""
    forms = national, trunk + national, whole[1:], "00" + whole[1:], "011" + whole[1:]
    return {digits, whole, *(form for form in forms if normal(form, country) == whole)}


def dialable(tx: Transaction, workspace_id: int, typed: str, name: str) -> str:
    country = country_of(tx, workspace_id)
    number = normal(phone_number(typed, name), country)
    if number.startswith("+"):
        return number
    if country is None:
        raise Invalid(
            f"The number {number} has no country code, and the workspace has no phone_country. "
            "Set that, or write the number as +14155550134."
        )
    raise Invalid(f"{number} is not a whole phone number in {country}. Write one from elsewhere as +442079460958.")
