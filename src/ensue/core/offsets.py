"""The numbers of days before or after a date at which some trigger wants an event."""

from collections import defaultdict

from ensue.core.tables import Offset
from ensue.store.transaction import Transaction


def wanted(tx: Transaction, workspace_id: int) -> dict[str, list[Offset]]:
    by_event = defaultdict(list)
    for offset in sorted(tx.fetch(Offset, [(workspace_id,)]), key=lambda offset: offset.days):
        by_event[offset.event_name].append(offset)
    return by_event
