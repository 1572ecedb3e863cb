"""Inviting people, and changing what they may do."""

from typing import Literal

from msgspec import UNSET, Struct, UnsetType

from ensue.core import access, invitations, links, people
from ensue.core.access import Permission
from ensue.core.identifiers import email_address
from ensue.core.identity_tables import Person
from ensue.core.people import PersonRole
from ensue.engine import auditing
from ensue.language.instants import format_instant
from ensue.routing.caller import Caller, Door, Paged
from ensue.routing.router import Router
from ensue.store.paging import Page, page

router = Router("people")


class NewPerson(Struct, forbid_unknown_fields=True):
    email: str
    role: PersonRole = "viewer"
    locations: list[str] | None = None


class PersonChange(Struct, forbid_unknown_fields=True):
    role: PersonRole | None = None
    locations: list[str] | UnsetType | None = UNSET


class PersonView(Struct):
    id: str
    email: str
    name: str | None
    role: str
    locations: list[str] | None
    status: Literal["invited", "active"]
    created_at: str


class PersonLink(Struct):
    person: PersonView
    link: str
    expires_at: str


def link_view(caller: Caller, person: Person, link: invitations.Link) -> PersonLink:
    return PersonLink(_view(person), links.url(caller.services.settings, link.path), format_instant(link.expires_at))


def _view(row: Person) -> PersonView:
    scope, created_at = access.listed_scope(row.locations), format_instant(row.created_at)
    return PersonView(row.id, row.email, row.name, row.role, scope, "active" if row.password else "invited", created_at)


@router.post("/people", Permission.ADMINISTER, status=201, body=NewPerson)
async def invite_person(caller: Door) -> PersonLink:
    """The answer is the only place where the link is shown. Ensue does not mail it."""
    wanted = await caller.body(NewPerson)
    auditing.note(role=wanted.role, locations=wanted.locations and ", ".join(wanted.locations))
    invited = await caller.write(invitations.invite, email_address(wanted.email), wanted.role, wanted.locations)
    return link_view(caller, *invited)


@router.get("/people", Permission.ADMINISTER)
async def list_people(caller: Door, paging: Paged) -> Page[PersonView]:
    rows = await caller.read(lambda tx, actor: page(tx, Person, ("id",), paging, workspace_id=actor.workspace_id))
    return rows.map(_view)


@router.post("/people/{person:path}/link", Permission.ADMINISTER)
async def renew_link(caller: Door, person: str) -> PersonLink:
    """A new link, by which the person sets a password. Earlier links stop working."""
    return link_view(caller, *await caller.write(invitations.renew, person))


@router.patch("/people/{person:path}", Permission.ADMINISTER, body=PersonChange)
async def change_person(caller: Door, person: str) -> PersonView:
    """`locations: null` gives all locations."""
    change = await caller.body(PersonChange)
    scope = None if change.locations is UNSET else ", ".join(change.locations or ["all"])
    auditing.note(role=change.role, locations=scope)
    return _view(await caller.write(people.change, person, change.role, change.locations))


@router.delete("/people/{person:path}", Permission.ADMINISTER)
async def remove_person(caller: Door, person: str) -> PersonView:
    return _view(await caller.write(people.remove, person))
