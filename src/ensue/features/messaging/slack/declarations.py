"""What Slack adds to the catalog."""

from ensue.catalog.declarations import EVEN_IF_SETTLED, Action, ConnectionKind, Feature
from ensue.catalog.fields import Field, like
from ensue.features.data.urls import check_url

SEND_SLACK_MESSAGE = Action(
    "send_slack_message",
    "Post a message to a Slack channel. It is never posted twice.",
    "once",
    handler="ensue.features.messaging.slack.posting:prepare",
    sender="ensue.features.messaging.slack.posting:send",
    parameters=(
        Field("integrationId", description="The name of a `slack` connection.", required=True, connection="slack"),
        Field("channelId", description="Such as C0123456789.", required=True),
        Field("messageBody", description="In Slack's markup. Values are escaped.", required=True, escape="slack"),
        Field("threadTs", description="Reply to the message that has this `ts`."),
        EVEN_IF_SETTLED,
    ),
    outputs=(Field("channelId"), Field("ts", description="Slack's id of the message.")),
    tags=frozenset({"message"}),
)

SLACK = ConnectionKind(
    "slack",
    "A Slack app in one workspace.",
    (
        Field(
            "token",
            description="A bot token with the scope chat:write.",
            required=True,
            check=like(r"[!-~]+", "one word, such as xoxb-…"),
        ),
        Field("base_url", description="https://slack.com/api by default.", check=check_url),
    ),
    shown=("base_url",),
    check="ensue.features.messaging.slack.posting:check",
    simulated="ensue.connectors.slack:simulated",
)

FEATURE = Feature(actions=(SEND_SLACK_MESSAGE,), connections=(SLACK,))
