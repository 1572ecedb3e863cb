"""Signing in with a password, and the sign-ins that cookies name. Callers hash passwords outside the transaction."""

import hmac
import secrets
from dataclasses import dataclass, field

from ensue.core import access, audit, people, throttle
from ensue.core.access import Actor
from ensue.core.errors import Forbidden, Throttled
from ensue.core.identity_tables import Person, SignIn
from ensue.core.keyring import Keyring
from ensue.core.workspaces import DEFAULT_WORKSPACE
from ensue.store.transaction import Transaction

LASTS_S = 14 * 86_400


@dataclass(frozen=True)
class Admitted:
    person: Person
    token: str = field(repr=False)
    workspace_ids: tuple[int, ...] = ()  # all that the password opens


def allow_try(tx: Transaction, keyring: Keyring, email: str, client: str, regular: str | None) -> str | None:
    """Count a try. `regular` is the person who last signed in from this browser.

    Strangers can use up an address's tries but not a regular's own, which are good for that person alone: their id is
    then given back.
    """
    try:
        throttle.spend(tx, keyring, {f"address {email}": throttle.PER_ADDRESS, f"client {client}": throttle.PER_CLIENT})
    except Throttled:
        if all(person.id != regular for person in _joined(tx, email)):
            raise
        throttle.spend(tx, keyring, {f"person {regular}": throttle.PER_PERSON})
        return regular
    return None


def sign_in(tx: Transaction, email: str, hashed: str, workspace_id: int | None, only: str | None) -> Admitted | None:
    """None for a failure, so that its audit entry is committed."""
    known = [person for person in _joined(tx, email) if only in (None, person.id)]
    opened = [person for person in known if _has_password(person, hashed)]
    for person in (each for each in opened if workspace_id in (None, each.workspace_id)):
        access.lock_members(tx, person.workspace_id)
        if _has_password(tx.get(Person, person.workspace_id, person.id), hashed):  # it may just have been changed
            audit.record(tx, people.actor_of(person), "login", person=person.id)
            return Admitted(person, begin(tx, person).token, tuple(each.workspace_id for each in opened))
    tried = [person for person in known if workspace_id in (None, person.workspace_id)]
    for person in tried:
        audit.record(tx, Actor(person.workspace_id, "anonymous"), "login_failed", person=person.id)
    if not tried:  # what was typed is left out: it may be a password
        audit.record(tx, Actor(DEFAULT_WORKSPACE, "anonymous"), "login_failed")
    return None


def begin(tx: Transaction, person: Person) -> Admitted:
    table, token = SignIn.table, secrets.token_urlsafe(32)
    theirs = table.delete().filter_by(workspace_id=person.workspace_id, person_id=person.id)
    tx.execute(theirs.where(table.c.expires_at <= tx.now))
    tx.insert([SignIn(person.workspace_id, person.id, access.digest(token), tx.now + LASTS_S * 1000)])
    return Admitted(person, token)


def authenticate(tx: Transaction, token: str) -> Actor | None:
    for found in tx.fetch(SignIn, [(access.digest(token),)], by=("digest",)):
        if tx.now < found.expires_at and (person := tx.get(Person, found.workspace_id, found.person_id)):
            return people.actor_of(person)
    return None


def end(tx: Transaction, actor: Actor, token: str) -> None:
    tx.delete(SignIn, [(actor.workspace_id, actor.name, access.digest(token))])


def change_password(tx: Transaction, actor: Actor, current: str, new: str) -> Admitted:
    """Every other sign-in ends, and this browser gets a new one."""
    access.lock_members(tx, actor.workspace_id)
    person = people.find(tx, actor, actor.name)
    if not _has_password(person, current):
        raise Forbidden("The current password is not right.")
    people.set_password(tx, person, new)
    return begin(tx, person)


def _joined(tx: Transaction, email: str) -> list[Person]:
    found = tx.fetch(Person, [(email,)], by=("email",))
    return sorted((person for person in found if person.password), key=lambda person: person.workspace_id)


def _has_password(person: Person | None, hashed: str) -> bool:
    return person is not None and hmac.compare_digest(person.password or "", hashed)
