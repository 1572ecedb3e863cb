"""The trigger of an automation that only people start."""

from ensue.catalog.declarations import Feature, TriggerKind

FEATURE = Feature(triggers=(TriggerKind("manual", "Starts only on `ensue run`, which can start any automation."),))
