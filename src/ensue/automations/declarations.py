"""The trigger of an automation that only people start, and the gates at which people decide."""

from ensue.automations.kinds import KIND_BY_TAG
from ensue.catalog.declarations import Feature, Gate, TriggerKind

_HERE = "ensue.automations"
_WATCHED = tuple(KIND_BY_TAG)

FEATURE = Feature(
    triggers=(TriggerKind("manual", "Starts only on `ensue run`, which can start any automation."),),
    gates=(
        Gate("person", f"{_HERE}.upcoming.gate:gate", 25, _WATCHED),
        Gate("unknown outcome", f"{_HERE}.unknown_outcomes:gate", 60, ("charge", "cancellation")),
        Gate("brake", f"{_HERE}.brakes.gate:gate", 70, _WATCHED, counter=f"{_HERE}.brakes.gate:count"),
    ),
    sweepers=(f"{_HERE}.brakes.limits:sweep", f"{_HERE}.backtest_rows:sweep"),
    erasers=(f"{_HERE}.backtest_rows:erase",),
    scenario_items={"brake": f"{_HERE}.brakes.limits:scenario_item"},
)
