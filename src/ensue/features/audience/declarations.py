"""What the audience area adds to the catalog."""

from ensue.catalog.declarations import Action, Event, Feature
from ensue.catalog.fields import Field

_STEPS = "ensue.features.audience.steps"

SUBSCRIPTION = Field("subscription", required=True, choices=("opt_in", "opt_out"))
_CHANGED = Field("changed", "boolean")

ACTIONS = (
    Action(
        "add_to_segment",
        "Add the run's contact to a segment.",
        "local",
        f"{_STEPS}:add_to_segment",
        parameters=(Field("segment_id", description="An id or a name. A new name makes a segment.", required=True),),
        outputs=(Field("segment_id"), Field("added", "boolean")),
        ready=f"{_STEPS}:segment_is_ready",
    ),
    Action(
        "contact_update",
        "Change the run's contact.",
        "local",
        f"{_STEPS}:contact_update",
        parameters=(
            Field("first_name"),
            Field("last_name"),
            Field("unsubscribed", "boolean"),
            Field("timezone"),
            Field("tags", "array", "Replaces the tags."),
            Field("properties", "object", "Merged; null removes one."),
        ),
        outputs=(Field("contact_id"), _CHANGED),
        by_location=True,
    ),
    Action(
        "contact_delete",
        "Delete the run's contact, erase it from history, and end its runs.",
        "local",
        f"{_STEPS}:contact_delete",
        may_stop=True,
    ),
    Action(
        "topic_update",
        "Opt the run's contact in to a topic, or out of it.",
        "local",
        f"{_STEPS}:topic_update",
        parameters=(Field("topic_id", description="An id or a name.", required=True), SUBSCRIPTION),
        outputs=(Field("topic_id"), _CHANGED),
        ready=f"{_STEPS}:topic_is_ready",
        by_location=True,
    ),
    Action(
        "skip_repeats",
        "Stop the run if its contact has passed this step before.",
        "local",
        f"{_STEPS}:skip_repeats",
        parameters=(
            Field("skip", default="always", choices=("always", "for")),
            Field("duration", "duration", "For how long one passage stops the next."),
        ),
        outputs=(Field("blocking_run_id"),),
        is_task=False,
        may_stop=True,
        ready=f"{_STEPS}:skip_is_ready",
        by_location=True,
    ),
)


def _about_a_contact(name: str, description: str, *payload: Field) -> Event:
    return Event(f"contact.{name}", description, (Field("contactId"), *payload))


_SEGMENT = Field("segmentId"), Field("segment", description="Its name.")
EVENTS = (
    _about_a_contact("created", "A contact was created."),
    _about_a_contact(
        "updated", "A contact changed.", Field("changedFields", "object", "By field or property, `before` and `after`.")
    ),
    _about_a_contact("unsubscribed", "A contact opted out of all marketing."),
    _about_a_contact("tag_added", "A contact gained a tag.", Field("tag")),
    _about_a_contact("tag_removed", "A contact lost a tag.", Field("tag")),
    _about_a_contact("segment_added", "A contact joined a segment.", *_SEGMENT),
    _about_a_contact("segment_removed", "A contact left a segment.", *_SEGMENT),
    _about_a_contact(
        "topic_changed",
        "A contact took or left a topic.",
        Field("topicId"),
        Field("topic"),
        Field("subscribed", "boolean"),
    ),
)

FEATURE = Feature(
    actions=ACTIONS,
    events=EVENTS,
    record_hooks=("ensue.features.audience.consent:follow_change",),
    scenario_items={
        name: f"ensue.features.audience.scenarios:{name}" for name in ("segment", "topic", "choice", "suppression")
    },
)
