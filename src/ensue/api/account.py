"""Signing in and out, and what a caller may ask about itself."""

from typing import Annotated, Literal

from fastapi import Request, Response
from msgspec import Meta, Struct
from msgspec.structs import asdict

from ensue.api.admin import WorkspaceView, workspace_view
from ensue.core import audit, passwords, people, sign_ins, throttle, workspaces
from ensue.core.access import Actor, Permission
from ensue.core.errors import Forbidden, Invalid
from ensue.core.identifiers import email_address
from ensue.core.identity_tables import Person
from ensue.engine import auditing
from ensue.routing import browsers
from ensue.routing.caller import Caller, Door, RunningEngine, Unauthenticated, hasher_of, read_as
from ensue.routing.router import PREFIX, Router, json_response
from ensue.store.transaction import Transaction

router = Router("account")

Password = Annotated[str, Meta(max_length=passwords.LONGEST)]


class Login(Struct, forbid_unknown_fields=True):
    email: str
    password: Password
    workspace: int | None = None


class PasswordChange(Struct, forbid_unknown_fields=True):
    current: Password
    new: Password


class Me(Struct):
    kind: Literal["person", "key"]
    id: str
    name: str
    email: str | None
    role: str
    permissions: list[str]
    locations: list[str] | None
    workspace: WorkspaceView


class SignedIn(Me):
    workspaces: list[WorkspaceView]  # all that this password opens


class SignedOut(Struct):
    signed_out: bool = True


@router.signed.post(f"{PREFIX}/login", operation_id="login")
async def login(request: Request, engine: RunningEngine) -> Response:
    """Sets the session cookie. Without `workspace`, it is for the oldest one that the password opens."""
    services = engine.services
    browsers.refuse_other_sites(request, services.settings, needs_proof=False)
    given = await read_as(request, Login)
    email = _address(given.email)
    client, regular = browsers.client_of(request, services.settings), browsers.regular_of(request, services)
    only = await engine.write(lambda tx: sign_ins.allow_try(tx, services.keyring, email, client, regular))
    hashed = await hasher_of(request).hash(email, given.password)
    admitted = await engine.write(lambda tx: sign_ins.sign_in(tx, email, hashed, given.workspace, only))
    if admitted is None:
        raise Unauthenticated("The email address or the password is not right.")
    answer = await engine.read(lambda tx: _signed_in(tx, admitted))
    return browsers.remember(request, json_response(answer), services, admitted)


router.models.append((f"{PREFIX}/login", "post", 200, Login, SignedIn))


@router.get("/me", Permission.SELF, by_location=True)
async def get_me(caller: Door) -> Me:
    return await caller.read(_me)


@router.post("/logout", Permission.SELF, by_location=True)
async def logout(caller: Door) -> SignedOut:
    await caller.write(sign_ins.end, _session(caller))
    return browsers.forget(caller.request, json_response(SignedOut()), caller.services.settings)  # type: ignore[return-value]


@router.post("/me/password", Permission.SELF, body=PasswordChange, by_location=True)
async def change_password(caller: Door) -> Me:
    """Signs out every other browser."""
    _session(caller)
    given, me, hasher = await caller.body(PasswordChange), await caller.read(_me), hasher_of(caller.request)
    email = me.email or ""
    passwords.check_new(given.new, email)
    with auditing.aside():
        limits = {f"person {me.id}": throttle.PER_PERSON}
        await caller.engine.write(lambda tx: throttle.spend(tx, caller.services.keyring, limits))
    current, new = await hasher.hash(email, given.current), await hasher.hash(email, given.new)
    try:
        admitted = await caller.write(sign_ins.change_password, current, new)
    except Forbidden:
        with auditing.aside():
            await caller.write(audit.record, "change_password_failed")
        raise
    return browsers.remember(caller.request, json_response(me), caller.services, admitted)  # type: ignore[return-value]


def _address(text: str) -> str:
    try:
        return email_address(text)
    except Invalid:
        raise Invalid("'email' must be an email address.") from None  # not repeated, since it may be a password


def _session(caller: Caller) -> str:
    token = browsers.session_of(caller.request, caller.services.settings)
    if token is None or "authorization" in caller.request.headers:
        raise Invalid("This is for a person who has signed in, not for an API key.")
    return token


def _me(tx: Transaction, actor: Actor) -> Me:
    person = tx.get(Person, actor.workspace_id, actor.name)
    return Me(
        "person" if person else "key",
        actor.name,
        actor.label or actor.name,
        person.email if person else None,
        actor.role,
        sorted(actor.permissions),
        None if actor.locations is None else sorted(actor.locations),
        workspace_view(workspaces.workspace(tx, actor.workspace_id)),
    )


def _signed_in(tx: Transaction, admitted: sign_ins.Admitted) -> SignedIn:
    opened = [workspace_view(workspaces.workspace(tx, each)) for each in admitted.workspace_ids]
    return SignedIn(**asdict(_me(tx, people.actor_of(admitted.person))), workspaces=opened)
