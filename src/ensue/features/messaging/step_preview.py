"""A `send_email` step's mail as it would read, composed as a real one is but from made-up values."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from ensue.catalog.declarations import Action
from ensue.catalog.outcomes import Fault
from ensue.core.access import Actor
from ensue.core.errors import Invalid
from ensue.features.messaging import composing
from ensue.features.messaging.recipients import Recipient
from ensue.language.errors import ExpressionError
from ensue.language.templates import compile_template
from ensue.store.transaction import Transaction

_SHAPING = ("template_id", "from", "subject", "html", "text", "body", "cta", "variables")


class StepMail(Struct):
    sender: str | None
    subject: str | None
    html: str | None
    text: str | None
    notes: list[str]  # why a part is shown as it was written, or not at all


def preview(tx: Transaction, actor: Actor, action: Action, config: Mapping[str, Any], data: dict[str, Any]) -> StepMail:
    inputs, notes = {}, []
    for field in action.parameters:
        if field.name not in _SHAPING or (written := config.get(field.name)) is None:
            continue
        try:
            value = compile_template(written, escape=field.escape, merge_tags=field.merge_tags).render(data, tx.now)
        except ExpressionError as error:
            value = written
            notes.append(f"'{field.name}' is shown as written: {error}")
        if problem := field.problem(value):
            notes.append(f"'{field.name}' {problem}")
        else:
            inputs[field.name] = value
    try:
        # A draft may not have these yet, so they are passed off as computed.
        parts, declared = composing.with_template(
            tx, actor, inputs, () if "template_id" in inputs else ("from", "subject")
        )
        reader = Recipient(data["contact"]["email"], data["contact"])
        payload, variables = data.get("trigger", {}), inputs.get("variables", {})
        lookup = composing.merge_values(reader, variables, payload, declared, "https://example.com/unsubscribe")

        def or_its_name(key: str) -> Any:
            try:
                return lookup(key)
            except KeyError:
                return f"[{key}]"

        mail = composing.compose(parts, or_its_name)
    except (Fault, ExpressionError) as error:
        raise Invalid(f"There is no preview: {error}") from error
    return StepMail(mail["from"], mail["subject"], mail["html"], mail["text"], notes)
