"""What a person can do to an effect that has not gone."""

from decimal import Decimal
from typing import TYPE_CHECKING

import msgspec

from ensue.catalog.outcomes import Effect, Ruling
from ensue.engine.effects.gating import obey, tell_counters
from ensue.engine.effects.recording import context_of, effect_of, place_of, postpone, record_attempt, tell_recorder
from ensue.engine.workset import OpenRun
from ensue.language.jsoncodec import dumps
from ensue.store.tables import Due

if TYPE_CHECKING:
    from ensue.engine.driver import Driver

_decode_effect = msgspec.json.Decoder(Effect, float_hook=Decimal).decode


def is_on_its_way(due: Due) -> bool:
    return due.ticket is not None and _decode_effect(due.effect or "").then is None


def discard(driver: "Driver", run: OpenRun, due: Due, reason: str) -> None:
    """Skip, for a person, an effect that no worker has."""
    action, effect = driver.services.catalog.action(due.action or ""), effect_of(due)
    tell_recorder(driver, run, due, action, effect, "skipped")  # a gate may keep a place for it
    tell_counters(context_of(driver, run, place_of(due), action), action, effect, goes=False)
    obey(driver, run, due, effect, Ruling("skip", reason))


def hold(driver: "Driver", run: OpenRun, due: Due, reason: str, key: str) -> None:
    """Hold, for a person, an effect that no worker has."""
    obey(driver, run, due, effect_of(due), Ruling("hold", reason, key=key, for_person=True))


def let_go(driver: "Driver", run: OpenRun, due: Due, reason: str, *, past_brakes: bool = False) -> None:
    """Have the gates asked again now, for a person, about an effect that is asleep."""
    if past_brakes:
        due.effect = dumps(msgspec.structs.replace(effect_of(due), released=True))
    due.attempts, due.due_at = due.attempts + 1, driver.tx.now
    record_attempt(driver, due, driver.tx.now, "released", {"reason": reason})
    postpone(driver, run, due, driver.tx.now, reason)
