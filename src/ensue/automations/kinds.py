"""The kinds of effect that people watch, and the actions' tags that make them."""

from typing import Literal

from ensue.catalog.declarations import Action

Kind = Literal["emails", "texts", "charges", "cancellations"]

KIND_BY_TAG: dict[str, Kind] = {"mail": "emails", "sms": "texts", "charge": "charges", "cancellation": "cancellations"}


def kind_of(action: Action) -> Kind | None:
    return next((kind for tag, kind in KIND_BY_TAG.items() if tag in action.tags), None)
