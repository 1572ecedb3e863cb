"""Reading what a CRM holds in a field."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

from ensue.catalog.outcomes import Fault
from ensue.connectors.crm import Stage, Vocabulary
from ensue.core.happenings import Fields
from ensue.core.identifiers import MAX_IDENTIFIER
from ensue.features.crm.declarations import OPPORTUNITY
from ensue.language.errors import suggest
from ensue.language.instants import parse_local_time
from ensue.language.values import to_text

_NUMERAL = re.compile(r"-?[0-9]{1,29}(\.[0-9]{1,30})?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def is_same(written: Any, held: Any) -> bool:
    """A CRM gives a value back in its own spelling: 5 as "5.00", and a date with a time of day."""
    return bool(_plain(written) == _plain(held))


def _plain(value: Any) -> Any:
    text = "" if value is None else to_text(value).strip()
    if _DATE.match(text):
        with suppress(ValueError):
            return "instant", parse_local_time(text, "UTC")
    return Decimal(text) if _NUMERAL.fullmatch(text) else text


def as_opportunity(held: Mapping[str, Any], words: Vocabulary, stages: Sequence[Stage], currency: str | None) -> Fields:
    """The fields of our own record. An odd value is left out, so that no one record can stop a poll."""
    text = {name: to_text(value) for name, value in held.items() if value is not None}
    amount, stage = text.get(words.amount, ""), text.get(words.stage, "").strip()
    fields = {
        "name": text.get(words.name),
        "stage": next((each.label for each in stages if each.id == stage), stage or None),
        "stageId": stage if 0 < len(stage) <= MAX_IDENTIFIER and stage.isprintable() else None,
        "amount": Decimal(amount) if _NUMERAL.fullmatch(amount) else None,
        "currency": text.get(words.currency or "", currency),
        "closeDate": text.get(words.close_date, "")[:10],
    }
    fields |= {
        field.name: None for field in OPPORTUNITY.fields if field.name in fields and field.problem(fields[field.name])
    }
    return fields | ({"kind": "renewal"} if "renewal" in text.get(words.type, "").lower() else {})


def stage_named(stages: Sequence[Stage], name: str | None, pipeline: str | None) -> Stage:
    """Labels repeat among pipelines, so one is looked for only in `pipeline`, or the default. No name is the first."""
    pipeline = pipeline or next((stage.pipeline for stage in stages), None)
    near = [stage for stage in stages if stage.pipeline in (pipeline, None)]
    if name is None and near:
        return near[0]
    found = [stage for stage in stages if stage.id == name]
    found = found or [stage for stage in near if stage.label.casefold() == str(name).strip().casefold()]
    if len(found) > 1:
        raise Fault(f"several stages are labelled '{name}'; give one of the ids {', '.join(s.id for s in found)}")
    if not found:
        labels, where = [stage.label for stage in near], f"the pipeline '{pipeline}'" if pipeline else "the CRM"
        raise Fault(f"{where} has no stage '{name}', only {', '.join(labels) or 'none'}.{suggest(str(name), labels)}")
    return found[0]
