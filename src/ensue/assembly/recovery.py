"""The way back in, for whoever can open the database."""

from contextlib import closing

from ensue.core import access, audit, invitations, links, people
from ensue.core.access import Actor
from ensue.core.errors import NotFound
from ensue.core.identifiers import email_address
from ensue.core.tables import Workspace
from ensue.core.workspaces import DEFAULT_WORKSPACE
from ensue.engine.clock import Clock
from ensue.settings import Settings, SettingsError
from ensue.store.copying import revision_of
from ensue.store.database import Database
from ensue.store.dialect import StoreUnavailable
from ensue.store.transaction import Transaction

_NOT_STARTED = "There is no database here yet. Check ENSUE_HOME and ENSUE_DATABASE_URL, or run 'ensue serve'."


def password_link(settings: Settings, workspace_id: int, email: str | None, *, as_owner: bool) -> str:
    """For this person, or else for the oldest owner. The server may be running."""
    if settings.database_url is None and not (settings.home / "ensue.db").exists():
        raise SettingsError(_NOT_STARTED)
    try:
        with closing(Database(settings.database, Clock().now, exclusive=False)) as database, database.write() as tx:
            if revision_of(tx) is None:
                raise SettingsError(_NOT_STARTED)
            link = _link(tx, Actor(workspace_id, "server"), email and email_address(email), as_owner)
    except StoreUnavailable as error:
        raise SettingsError(f"The database cannot be opened: {error}") from error
    return links.url(settings, link.path)


def _link(tx: Transaction, actor: Actor, email: str | None, as_owner: bool) -> invitations.Link:
    if abs(actor.workspace_id) >= 2**63 or tx.get(Workspace, actor.workspace_id) is None:
        raise NotFound(f"There is no workspace {actor.workspace_id}.")
    if email and as_owner:
        if people.with_email(tx, actor.workspace_id, email) is None:
            people.add(tx, actor, email, "owner", None)
        audit.record(tx, actor, "change_person", id=people.change(tx, actor, email, "owner", None).id, role="owner")
    email = email or next((p.email for p in people.everyone(tx, actor.workspace_id) if access.is_owner(p)), None)
    if email:
        person, link = invitations.renew(tx, actor, email)
        audit.record(tx, actor, "renew_link", id=person.id)
        return link
    if actor.workspace_id == DEFAULT_WORKSPACE and (first := invitations.for_first_owner(tx)):
        audit.record(tx, actor, "renew_link")
        return first
    raise NotFound("No owner has joined this workspace. Name one: ensue people link EMAIL --owner")
