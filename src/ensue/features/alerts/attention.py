"""All that waits for a person, in one answer."""

from msgspec import Struct

from ensue.automations import alerts, questions
from ensue.automations.brakes import limits
from ensue.automations.brakes.limits import BrakeView
from ensue.core import connections
from ensue.core.access import Actor
from ensue.features.alerts import managing
from ensue.features.alerts.managing import AlertView
from ensue.features.alerts.troubles import CONNECTION_BROKEN, OUTCOME_UNKNOWN, RUNS_FAILED
from ensue.store.paging import Paging, page
from ensue.store.tables import RunRow
from ensue.store.transaction import Transaction

_COUNTED = Paging(100)
_LISTED_ANYWAY = (RUNS_FAILED, OUTCOME_UNKNOWN, CONNECTION_BROKEN, limits.ALERT)


class BrokenConnection(Struct):
    name: str
    reason: str
    alert_id: str | None  # dismissing it takes the connection off this list


class Attention(Struct):
    failures: int
    unknown_outcomes: int
    questions: int
    brakes: list[BrakeView] = []
    connections: list[BrokenConnection] = []
    alerts: list[AlertView] = []  # those that tell of nothing above


def summary(tx: Transaction, actor: Actor) -> Attention:
    failures, unknown = (
        len(page(tx, RunRow, ("id",), _COUNTED, workspace_id=actor.workspace_id, needs=need).data)
        for need in ("failure", "unknown_outcome")
    )
    found = Attention(failures, unknown, len(questions.waiting(tx, actor, _COUNTED).data))
    if tx.scope is not None:  # the rest is the whole workspace's
        return found
    standing = alerts.all_standing(tx, actor.workspace_id)
    found.brakes = [brake for brake in limits.brakes(tx, actor).data if brake.engaged]
    found.alerts = [managing.view(a) for a in standing if a.status == "open" and a.kind not in _LISTED_ANYWAY]
    by_connection = {alert.key: alert for alert in standing if alert.kind == CONNECTION_BROKEN}
    for connection in connections.every(tx, actor.workspace_id):
        alert = by_connection.get(connection.name)
        if connection.broken and (alert is None or alert.status == "open"):
            found.connections.append(BrokenConnection(connection.name, connection.broken, alert.id if alert else None))
    return found
