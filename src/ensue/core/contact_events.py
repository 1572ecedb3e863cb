"""The events that a change to a contact stands for."""

from collections.abc import Iterator
from typing import Any

from ensue.core.tables import Record
from ensue.language.jsoncodec import loads_stored


def contact_events(old: Record | None, new: Record) -> Iterator[tuple[str, str, dict[str, Any]]]:
    before, after = _flat(old) if old else {}, _flat(new)
    if old is None:
        yield "contact.created", new.id, {}
        yield "customer.created", new.id, {}
    else:
        names = [name for name in {**before, **after} if before.get(name) != after.get(name)]
        changes = {name: {"before": before.get(name), "after": after.get(name)} for name in names}
        yield "contact.updated", new.id, {"changedFields": changes}
        if after.get("unsubscribed") and not before.get("unsubscribed"):
            yield "contact.unsubscribed", new.id, {}
    for name, tags, others in (("added", after, before), ("removed", before, after)):
        for tag in tags.get("tags", ()):
            if tag not in others.get("tags", ()):
                yield f"contact.tag_{name}", new.id, {"tag": tag}
                if name == "added":
                    yield "customer.tag_added", new.id, {"tag": tag}


def _flat(record: Record) -> dict[str, Any]:
    fields: dict[str, Any] = loads_stored(record.data)
    return {**fields.pop("properties", {}), **fields}
