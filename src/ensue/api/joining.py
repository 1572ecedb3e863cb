"""The page that an invitation opens. It sets a name and a password, and signs the person in."""

from urllib.parse import parse_qsl

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from ensue.core import invitations, passwords
from ensue.core.errors import Invalid
from ensue.core.identifiers import email_address, identifier
from ensue.core.invitations import Offer
from ensue.routing import browsers
from ensue.routing.caller import MEGABYTE, RunningEngine, hasher_of, read_body
from ensue.routing.pages import PRIVATE, Pages, page
from ensue.routing.router import Router

router = Router("people")

_PAGES = Pages(__name__.rpartition(".")[0])


@page
async def show_invitation(engine: RunningEngine, token: str) -> Response:
    offer = await engine.read(lambda tx: invitations.offer(tx, token))
    return _form(offer, "", (offer.person and offer.person.name) or "")


@page
async def accept_invitation(request: Request, engine: RunningEngine, token: str) -> Response:
    offer = await engine.read(lambda tx: invitations.offer(tx, token))
    browsers.refuse_other_sites(request, engine.services.settings, needs_proof=False)
    form = dict(parse_qsl((await read_body(request, "form", MEGABYTE)).decode(errors="replace")))
    typed, name, password = form.get("email", ""), form.get("name", "").strip(), form.get("password", "")
    try:
        email = offer.person.email if offer.person else email_address(typed)
        identifier(name, "name")
        passwords.check_new(password, email)
    except Invalid as error:
        return _form(offer, typed, name, str(error))
    hashed = await hasher_of(request).hash(email, password)
    admitted = await engine.write(lambda tx: invitations.accept(tx, token, email, name, hashed))
    return browsers.remember(request, RedirectResponse("/", 303, PRIVATE), engine.services, admitted)


def _form(offer: Offer, email: str, name: str, error: str | None = None) -> Response:
    if offer.person is None:
        title, description = "Set up Ensue", "Create the owner's account."
    elif offer.person.password:
        title, description = "Choose a new password", f"For {offer.workspace_name}. It signs you out everywhere else."
    else:
        title, description = f"Join {offer.workspace_name}", f"You are invited with the role of {offer.person.role}."
    values = {"email": offer.person.email if offer.person else email, "is_fixed": bool(offer.person), "name": name}
    status = 422 if error else 200
    return _PAGES.render("join.html", title, description, status, error=error, shortest=passwords.SHORTEST, **values)


router.page(invitations.PATH + "{token}", show_invitation, accept_invitation)
