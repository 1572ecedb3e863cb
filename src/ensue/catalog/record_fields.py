"""Fields that many kinds of record have."""

from ensue.catalog.fields import Field
from ensue.language.errors import ExpressionError
from ensue.language.instants import parse_local_time
from ensue.language.money import minor_units

_EARLIEST, _LATEST = (parse_local_time(day, "UTC") for day in ("1900-01-01", "9900-01-01"))

PROPERTIES = Field("properties", "object", "Your own fields. They are merged; null removes one.")
TAG_IDS = Field("tagIds", "array")
CONTACT_DETAILS = (
    Field("email", description="In place of `contactId`. An unknown one creates the contact."),
    Field("phone", description="Likewise."),
    Field("firstName", description="For a contact that has none."),
    Field("lastName"),
)
CUSTOMER = (
    Field("contactId"),
    *CONTACT_DETAILS,
    Field("accountId"),
    Field("locationId", description="Left out, the customer's."),
)


def _check_moment(text: str) -> None:
    if not _EARLIEST <= parse_local_time(text, "UTC") < _LATEST:
        raise ValueError("its year must be from 1900 to 9899")


def _check_currency(code: str) -> None:
    try:
        minor_units(code)
    except ExpressionError as error:
        raise ValueError(str(error)) from None


def moment(name: str, description: str = "", *, required: bool = False) -> Field:
    """A date or a time. One with no offset is in the customer's zone."""
    return Field(name, description=description, required=required, check=_check_moment)


def currency(*, required: bool = False) -> Field:
    return Field("currency", required=required, check=_check_currency)
