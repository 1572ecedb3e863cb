"""What a mail must pass at the moment of sending. The frequency cap, which comes last, is in `frequency`."""

from ensue.catalog.outcomes import Effect, Fault, Ruling
from ensue.core import subjects
from ensue.engine.context import Context
from ensue.features.audience.consent import objection
from ensue.features.messaging import engagement, frequency, messages
from ensue.features.messaging.deliverability import domains
from ensue.features.messaging.readiness import NEEDS_URL
from ensue.features.messaging.windows import parse_window


def consent(context: Context, effect: Effect) -> Ruling | None:
    tx, about = context.tx, effect.about
    facts = {name: about[name] for name in ("contact_id", "topic_id", "transactional")}
    reason = objection(tx, context.services.keyring, context.workspace_id, about["email"], **facts)
    if reason is None:
        return None
    frequency.release(context, effect)
    engagement.tell(tx, context.actor, messages.keep_unsent(context, effect, reason), "suppressed", {"reason": reason})
    return Ruling("skip", reason)


def sender(context: Context, effect: Effect) -> None:
    """What turning on checks, again: the mail server may be newer than that, or the sender computed."""
    about, test = effect.about, context.state.run.test
    if effect.target == messages.TEST_INBOX or (test and not test.real):
        return
    problem = domains.sender_problem(context.tx, context.services, context.workspace_id, about["sender"])
    needs_url = about["unsubscribe"] or any(about["track"])
    if problem is None and (about["has_local_links"] or (needs_url and context.services.settings.url is None)):
        problem = NEEDS_URL
    if problem:
        frequency.release(context, effect)
        engagement.tell(context.tx, context.actor, messages.keep_unsent(context, effect), "failed")
        raise Fault(problem)


def window(context: Context, effect: Effect) -> Ruling | None:
    tx, about = context.tx, effect.about
    if about["window"] is None:
        return None
    zone = subjects.zone(tx, context.workspace_id, about["contact_id"], about["location_id"])
    opening = parse_window(about["window"]).opening(tx.now, zone)
    return None if opening == tx.now else Ruling("defer", f"outside the sending window in {zone}", opening)
