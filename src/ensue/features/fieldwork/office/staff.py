"""`notify_staff`."""

from ensue.catalog.outcomes import Batch, Effect, Fault
from ensue.core import people
from ensue.core.happenings import Fields, present
from ensue.core.identifiers import email_address
from ensue.engine.context import Context
from ensue.features.billing.notices import tallies
from ensue.features.fieldwork.office import mailing, origin
from ensue.outbound.mailboxes import parse_mailbox

_USUAL_ROLES = ("owner", "manager")


def notify(context: Context, inputs: Fields) -> Batch:
    to, location_id = inputs.get("to") or [], context.run.location_id
    given = [email_address(parse_mailbox(each).address, "to") for each in ([to] if isinstance(to, str) else to)]
    roles = inputs.get("roles") or (() if given else _USUAL_ROLES)
    found = given + [address for _, address in people.staff(context.tx, context.workspace_id, location_id, roles)]
    customer = origin.customer(context)
    if addresses := [each for each in dict.fromkeys(found) if customer is None or each != customer.handle]:
        return Batch(
            "to", addresses, present(inputs, "subject", "body", "from", "even_if_settled"), tallies=tallies("")
        )
    if found:
        raise Fault("there is nobody to notify: the only address is the customer's own")
    where = f"the location '{location_id}'" if location_id else "the whole workspace"
    raise Fault(f"there is nobody to notify: no {' or '.join(roles)} has joined for {where}. Invite one, or give 'to'")


def prepare(context: Context, inputs: Fields) -> Effect:
    mail = present(inputs, "to", "subject", "from") | {"text": inputs["body"], "transactional": True, "track": False}
    return mailing.prepare(context, mail)
