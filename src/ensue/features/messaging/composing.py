"""From a step's inputs and its template to the words of a mail."""

import html
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

from inscriptis import get_text  # type: ignore[import-untyped]
from inscriptis.model.config import ParserConfig  # type: ignore[import-untyped]

from ensue.catalog.fields import Field
from ensue.catalog.outcomes import Fault
from ensue.core.access import Actor
from ensue.features.messaging import templates
from ensue.features.messaging.recipients import Recipient
from ensue.language.templates import MergeText
from ensue.store.transaction import Transaction

Lookup = Callable[[str], Any]

_TAG = re.compile(r"</?[a-zA-Z][a-zA-Z0-9]*(\s[^<>]*)?/?>")
_BODY_END = re.compile(r"</body\s*>", re.IGNORECASE)
_KEEPING_LINKS = ParserConfig(display_links=True)


def with_template(
    tx: Transaction, actor: Actor, inputs: Mapping[str, Any], computed: Collection[str] = ()
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The step's inputs over its template's parts, and the variables that the template declares."""
    given = {name: value for name, value in inputs.items() if value is not None}
    has_body = any(name in given or name in computed for name in ("html", "text", "body"))
    parts = templates.published(tx, actor, given["template_id"]) if "template_id" in given else {}
    if parts and has_body:
        raise Fault("give 'template_id' or a body of the step's own, not both")
    declared = parts.pop("variables", [])
    parts = {name: part for name, part in parts.items() if name not in computed} | given
    for name in ("from", "subject"):
        if name not in computed and not parts.get(name, "").strip():
            where = ", in the step or in its template" if "template_id" in given else ""
            raise Fault(f"the required setting '{name}' has no value{where}")
    return parts, declared


def merge_values(
    to: Recipient,
    variables: Mapping[str, Any],
    payload: Mapping[str, Any],
    declared: list[dict[str, Any]],
    unsubscribe_url: str,
) -> Lookup:
    own = {"FIRST_NAME": to.contact.get("first_name"), "LAST_NAME": to.contact.get("last_name"), "EMAIL": to.address}
    links = dict.fromkeys(templates.UNSUBSCRIBE_TAGS, unsubscribe_url)
    contact = {f"contact.{name}": value for name, value in to.contact.items()}
    values = {**to.contact.get("properties", {}), **payload, **contact, **own, **variables, **links}
    for variable in declared:
        key, fallback = variable["key"], variable["fallback_value"]
        if values.get(key) in (None, ""):
            if fallback is not None:
                values[key] = fallback
        elif problem := Field(key, templates.VALUE_TYPES[variable["type"]]).problem(values[key]):
            raise Fault(f"the template's variable '{key}' {problem}")
    return values.__getitem__


def compose(inputs: Mapping[str, Any], lookup: Lookup) -> dict[str, Any]:
    filled = {name: value.fill(lookup) if isinstance(value, MergeText) else value for name, value in inputs.items()}
    parts = _parts(filled)
    if parts["html"] and not parts["text"]:
        parts["text"] = get_text(parts["html"], _KEEPING_LINKS).strip()
    headers = {name: filled.get(name) for name in ("from", "reply_to", "subject")}
    return headers | _with_link(parts, inputs.get("cta"))


def at_end(markup: str, addition: str) -> str:
    end = found.start() if (found := _BODY_END.search(markup)) else len(markup)
    return markup[:end] + addition + markup[end:]


def _parts(filled: Mapping[str, Any]) -> dict[str, str | None]:
    body = filled.get("body")
    if body is None or _TAG.search(body):  # values are escaped by now, so a tag is the author's own
        return {"html": filled.get("html") or body, "text": filled.get("text")}
    text = html.unescape(body)
    markup = html.escape(text).replace("\n", "<br>\n")
    return {"html": filled.get("html") or markup, "text": filled.get("text") or text}


def _with_link(parts: dict[str, str | None], link: Mapping[str, str] | None) -> dict[str, str | None]:
    if link is None:
        return parts
    label, markup = link.get("label") or link["text"], parts["html"]
    anchor = f'<p><a href="{html.escape(link["url"])}">{html.escape(label)}</a></p>'
    text = "\n\n".join(filter(None, (parts["text"], f"{label}: {link['url']}")))
    return {"html": markup and at_end(markup, anchor), "text": text}
