"""One-time links that set a password: to join, to get back in, or to become the first owner."""

import secrets
from collections.abc import Collection
from dataclasses import dataclass

from ensue.core import access, audit, people, sign_ins
from ensue.core.access import Actor
from ensue.core.errors import NotFound
from ensue.core.identity_tables import Invitation, Person
from ensue.core.people import PersonRole
from ensue.core.workspaces import DEFAULT_WORKSPACE, workspace
from ensue.store.transaction import Transaction

PATH = "/join/"

_DAY_MS = 86_400_000
_INVITATION_MS = 7 * _DAY_MS


@dataclass(frozen=True)
class Link:
    path: str
    expires_at: int


@dataclass(frozen=True)
class Offer:
    workspace_id: int
    workspace_name: str
    person: Person | None  # None where the link creates the first owner


def invite(
    tx: Transaction, actor: Actor, email: str, role: PersonRole, locations: Collection[str] | None = None
) -> tuple[Person, Link]:
    person = people.add(tx, actor, email, role, locations)
    return person, _issue(tx, actor.workspace_id, person.id, _INVITATION_MS)


def renew(tx: Transaction, actor: Actor, name: str) -> tuple[Person, Link]:
    """Earlier links stop working. The old password works until this one is used, so a lost link locks nobody out."""
    access.lock_members(tx, actor.workspace_id)
    person = people.find(tx, actor, name)
    people.cancel_links(tx, actor.workspace_id, person.id)
    return person, _issue(tx, actor.workspace_id, person.id, _DAY_MS if person.password else _INVITATION_MS)


def for_first_owner(tx: Transaction) -> Link | None:
    """Each process that starts makes its own. All of them end when somebody has joined."""
    access.lock_members(tx, DEFAULT_WORKSPACE)
    if any(person.password for person in people.everyone(tx, DEFAULT_WORKSPACE)):
        return None
    return _issue(tx, DEFAULT_WORKSPACE, None, _DAY_MS)


def offer(tx: Transaction, token: str) -> Offer:
    for found in tx.fetch(Invitation, [(access.digest(token),)], by=("digest",)):
        if tx.now < found.expires_at:
            person = tx.get(Person, found.workspace_id, found.person_id) if found.person_id else None
            return Offer(found.workspace_id, workspace(tx, found.workspace_id).name, person)
    raise NotFound("This link has expired, has been used, or was not copied whole. Ask an owner for a new one.")


def accept(tx: Transaction, token: str, email: str, name: str, hashed: str) -> sign_ins.Admitted:
    """`email` counts only for the first owner."""
    workspace_id = offer(tx, token).workspace_id
    access.lock_members(tx, workspace_id)
    person = offer(tx, token).person or _first_owner(tx, email)  # read again: another request may have used it
    operation, person.name = "reset_password" if person.password else "join", name
    people.set_password(tx, person, hashed)
    people.cancel_links(tx, workspace_id, None)
    audit.record(tx, people.actor_of(person), operation, person=person.id)
    return sign_ins.begin(tx, person)


def _first_owner(tx: Transaction, email: str) -> Person:
    actor = Actor(DEFAULT_WORKSPACE, "first start")
    if people.with_email(tx, DEFAULT_WORKSPACE, email):
        return people.change(tx, actor, email, "owner", None)
    return people.add(tx, actor, email, "owner", None)


def _issue(tx: Transaction, workspace_id: int, person_id: str | None, lasts_ms: int) -> Link:
    table, token = Invitation.table, secrets.token_urlsafe(32)
    tx.execute(table.delete().filter_by(workspace_id=workspace_id).where(table.c.expires_at <= tx.now))
    tx.insert([Invitation(workspace_id, access.digest(token), person_id, tx.now + lasts_ms)])
    return Link(PATH + token, tx.now + lasts_ms)
