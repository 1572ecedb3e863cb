"""Made-up values that suit their fields, for previews and test runs."""

from decimal import Decimal
from typing import Any

from ensue.catalog.fields import Field

_BY_NAME: dict[str, Any] = {
    "currency": "USD",
    "first_name": "Alex",
    "last_name": "Rivera",
    "name": "Alder Dental",
    "phone": "+14155550134",
    "timezone": "UTC",
    "failureReason": "insufficient_funds",
    "cardExpiryYear": 2030,
    **dict.fromkeys(("email", "to", "from"), "alex@example.com"),
}
_BY_TYPE: dict[str, Any] = {
    "integer": 3,
    "number": 80,
    "decimal": Decimal("120.50"),
    "boolean": True,
    "duration": "3 days",
    "object": {},
    "array": [],
}


def example(field: Field) -> Any:
    name = field.name
    if field.choices:
        return field.choices[0]
    if name in _BY_NAME and field.problem(_BY_NAME[name]) is None:
        return _BY_NAME[name]
    if field.type in _BY_TYPE:
        return _BY_TYPE[field.type]
    if name.endswith(("At", "Date", "End", "Start", "until")):
        return "2030-03-01T09:00:00Z"
    if name.casefold().endswith("url"):
        return "https://example.com/sample"
    return f"sample_{name[:-2]}" if name.endswith(("Id", "ID")) else "sample"
