"""The page of a `form` trigger."""

import secrets
from collections.abc import Mapping
from typing import Any

from fastapi import Request, Response

from ensue.catalog.forms import read_form
from ensue.core.errors import Invalid
from ensue.core.events import account_named
from ensue.core.identifiers import email_address
from ensue.features.inbound.addresses import Address, Directory
from ensue.features.inbound.deliveries import delivery
from ensue.features.inbound.pages import render
from ensue.features.inbound.pages.posts import posted, typed
from ensue.language.jsoncodec import dumps
from ensue.routing.caller import RunningEngine
from ensue.routing.pages import notice, page


@page
async def show_form(request: Request, token: str) -> Response:
    address = await Directory.of(request).find("form", token)
    return _form(address, {}, {}) if address.automation.is_on else _closed(address)


@page
async def submit_form(request: Request, engine: RunningEngine, token: str) -> Response:
    address = await Directory.of(request).find("form", token)
    automation, settings = address.automation, address.trigger.settings
    if not automation.is_on:
        return _closed(address)
    given = await posted(request)
    values, errors = read_form(settings["fields"], given)
    email = _contact(settings["fields"], values, errors)
    _check_account(values, errors)
    if errors:
        return _form(address, typed(given), errors)
    # With the values in it, going back and sending other answers is a submission of its own.
    key = engine.services.keyring.digest("form", dumps([given["_page"], values])) if given.get("_page") else None
    event = delivery(automation.workspace_id, (automation.id, address.trigger.key), "form", values, key=key)
    event.email = email
    await engine.receive([event])
    return notice(settings["title"], settings["thanks"])


def _contact(fields: list[dict[str, Any]], values: Mapping[str, Any], errors: dict[str, str]) -> str | None:
    try:
        return email_address(values["email"]) if values.get("email") else None
    except Invalid:
        if any(field["name"] == "email" and field.get("type") == "email" for field in fields):
            errors["email"] = "Give an email address."
        return None


def _check_account(values: Mapping[str, Any], errors: dict[str, str]) -> None:
    for name, value in values.items():
        try:
            account_named({name: value})
        except Invalid:
            errors[name] = "Give an id: one short line of text."


def _form(address: Address, given: Mapping[str, str], errors: Mapping[str, str]) -> Response:
    settings = address.trigger.settings
    return render(
        "form.html",
        settings["title"],
        settings["description"],
        422 if errors else 200,
        fields=settings["fields"],
        button=settings["button"],
        given=given,
        errors=errors,
        page_id=given.get("_page") or secrets.token_urlsafe(16),
    )


def _closed(address: Address) -> Response:
    return notice(address.trigger.settings["title"], "This form is closed.", 503)
