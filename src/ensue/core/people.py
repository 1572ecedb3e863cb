"""The people of a workspace."""

from collections.abc import Collection
from typing import Literal

from msgspec import UNSET, UnsetType

from ensue.catalog.fields import describe
from ensue.core import access
from ensue.core.access import Actor
from ensue.core.errors import NotFound, WrongState
from ensue.core.identity_tables import Invitation, Person, SignIn
from ensue.store.ids import new_id
from ensue.store.transaction import Transaction

PersonRole = Literal["owner", "manager", "viewer"]


def everyone(tx: Transaction, workspace_id: int) -> list[Person]:
    """Oldest first."""
    return sorted(tx.fetch(Person, [(workspace_id,)]), key=lambda person: person.id)


def staff(tx: Transaction, workspace_id: int, location_id: str | None, roles: Collection[str]) -> list[tuple[str, str]]:
    """The names and addresses of those who have joined, have one of the roles, and may see this location's data."""
    return [
        (person.name or person.email, person.email)
        for person in everyone(tx, workspace_id)
        if person.password
        and person.role in roles
        and ((scope := access.read_scope(person.locations)) is None or location_id in scope)
    ]


def actor_of(person: Person) -> Actor:
    scope = access.read_scope(person.locations)
    return Actor(person.workspace_id, person.id, person.role, locations=scope, label=person.name)


def with_email(tx: Transaction, workspace_id: int, email: str) -> Person | None:
    return next(iter(tx.fetch(Person, [(email, workspace_id)], by=("email", "workspace_id"))), None)


def find(tx: Transaction, actor: Actor, name: str) -> Person:
    """By id or address."""
    found = tx.get(Person, actor.workspace_id, name) or with_email(tx, actor.workspace_id, name.strip().lower())
    if found is None:
        raise NotFound(f"There is no person {describe(name)}.")
    return found


def add(tx: Transaction, actor: Actor, email: str, role: PersonRole, locations: Collection[str] | None) -> Person:
    access.lock_members(tx, actor.workspace_id)
    scope = access.checked_scope(tx, actor, locations)
    person = Person(actor.workspace_id, new_id("person"), email, None, role, scope, None, tx.now)
    if not tx.insert_new([person]):
        raise WrongState(f"{email} has been invited already. Give them a new link, or change their role.")
    return person


def change(
    tx: Transaction, actor: Actor, name: str, role: PersonRole | None, locations: Collection[str] | UnsetType | None
) -> Person:
    access.lock_members(tx, actor.workspace_id)
    person = find(tx, actor, name)
    was_owner, person.role = access.is_owner(person), role or person.role
    if locations is not UNSET:
        person.locations = access.checked_scope(tx, actor, locations)
    if was_owner and not access.is_owner(person):
        _keep_an_owner(tx, person)
    tx.upsert([person], only=("role", "locations"))
    return person


def remove(tx: Transaction, actor: Actor, name: str) -> Person:
    access.lock_members(tx, actor.workspace_id)
    person = find(tx, actor, name)
    if access.is_owner(person):
        _keep_an_owner(tx, person)
    tx.delete(Person, [(person.workspace_id, person.id)])
    shut_out(tx, person)
    return person


def set_password(tx: Transaction, person: Person, hashed: str) -> None:
    person.password = hashed
    tx.upsert([person], only=("password", "name"))
    shut_out(tx, person)


def shut_out(tx: Transaction, person: Person) -> None:
    """End every sign-in, and every link."""
    tx.delete(SignIn, [(person.workspace_id, person.id)])
    cancel_links(tx, person.workspace_id, person.id)


def cancel_links(tx: Transaction, workspace_id: int, person_id: str | None) -> None:
    tx.execute(Invitation.table.delete().filter_by(workspace_id=workspace_id, person_id=person_id))


def _keep_an_owner(tx: Transaction, leaving: Person) -> None:
    if not any(access.is_owner(other) for other in everyone(tx, leaving.workspace_id) if other.id != leaving.id):
        raise WrongState("This is the last owner. Another owner, of all locations, must have joined first.")
