"""Texting's tables."""

from ensue.store.schema import Row, stored_as


@stored_as("text_consents", "workspace_id number")
class TextConsent(Row):
    """The last STOP or START from a number."""

    workspace_id: int
    number: str  # a keyed hash, so that it outlives erasure
    is_stopped: bool
    at: int


@stored_as("texting_settings", "workspace_id")
class TextingSettings(Row):
    workspace_id: int
    leads_from_unknown_numbers: bool = False
