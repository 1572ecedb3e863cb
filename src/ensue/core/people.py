"""The people of a workspace."""

from collections.abc import Collection

from ensue.core.identity_tables import Person
from ensue.language.jsoncodec import loads_stored
from ensue.store.transaction import Transaction


def staff(tx: Transaction, workspace_id: int, location_id: str | None, roles: Collection[str]) -> list[tuple[str, str]]:
    """The names and addresses of those who have joined, have one of the roles, and may see this location's data."""
    return [
        (person.name or person.email, person.email)
        for person in sorted(tx.fetch(Person, [(workspace_id,)]), key=lambda person: person.id)
        if person.password
        and person.role in roles
        and (person.locations is None or location_id in loads_stored(person.locations))
    ]
