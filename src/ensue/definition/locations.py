"""What a document that belongs to one location may use."""

from ensue.catalog.declarations import Action, Catalog
from ensue.definition.outline import Outline

_REFUSED = "an automation with a 'location' cannot use"


def check_steps(outline: Outline, catalog: Catalog) -> None:
    for draft in outline.drafts:
        settings = []
        if isinstance(draft.kind, Action):
            if not draft.kind.by_location:
                draft.place.at("type").report(f"{_REFUSED} '{draft.kind.name}', which reaches the whole workspace")
                continue
            settings = [(draft.config, field) for field in draft.kind.parameters]
        elif draft.is_trigger:
            settings = [(draft.config.at(k.name), field) for k in catalog.triggers.values() for field in k.settings]
        for place, field in settings:
            if field.connection == "http" and place.at(field.name).value is not None:
                place.at(field.name).report(f"{_REFUSED} a stored http connection, which is the workspace's")
