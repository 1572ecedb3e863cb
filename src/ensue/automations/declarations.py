"""The trigger of an automation that only people start, and the gates at which people decide."""

from ensue.catalog.declarations import Feature, Gate, TriggerKind

FEATURE = Feature(
    triggers=(TriggerKind("manual", "Starts only on `ensue run`, which can start any automation."),),
    gates=(Gate("unknown outcome", "ensue.automations.unknown_outcomes:gate", 60, ("charge", "cancellation")),),
)
