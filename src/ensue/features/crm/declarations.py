"""What the CRMs add to the catalog."""

from typing import Any

from ensue.catalog.declarations import EVEN_IF_SETTLED, Action, Event, Feature, RecordKind, Watcher
from ensue.catalog.fields import Field
from ensue.catalog.record_fields import PROPERTIES, currency, moment
from ensue.features.billing.kinds import QUOTE_KINDS
from ensue.features.crm.connection_kinds import HUBSPOT, SALESFORCE, check_names

_HERE = "ensue.features.crm"
_REASON = Field("reason", description="Why nothing was done.")
_INTEGRATION = Field("integrationID", description="A CRM connection. Left out, the trigger's, or else the oldest.")
_RECORD = Field("recordID", "any", "The opportunity's id in the CRM, or that of one which you keep in Ensue.")
_RECORD_OR_QUOTE = (_RECORD, Field("quoteId"), _INTEGRATION)
_ONE_OF_THEM: dict[str, Any] = {"one_of": (("recordID", "quoteId"),), "only_one": True}
_VALUES = (
    Field("name"),
    Field("amount", "decimal", "Left out, the quote's."),
    currency(),
    moment("closeDate"),
    Field("fields", "object", "More values, by the CRM's API names. Null clears one.", check=check_names),
)


def _flags(*names: str) -> tuple[Field, ...]:
    return tuple(Field(name, "boolean") for name in names)


def _changed(name: str, what: str) -> Event:
    payload = (
        *(Field(each, required=True) for each in ("provider", "integrationID", "recordID")),
        Field("recordURL"),
        Field("stage", description="The stage's label."),
        Field("stageId", description="The CRM's own value for the stage."),
        Field("stageEntered", "boolean", "This change moved it to its stage. False on first sight.", required=True),
        Field("changedFields", "object", "`{before, after}` by the CRM's field names.", required=True),
    )
    return Event(name, f"{what} was created or changed, other than by Ensue.", payload)


OPPORTUNITY = RecordKind(
    "opportunity",
    "A deal. Those of a connected CRM are kept current by its poll.",
    (
        Field("name"),
        Field("accountId"),
        Field("kind", choices=QUOTE_KINDS),
        Field("subscriptionId", description="The subscription that it would renew or expand."),
        Field("stage"),
        Field("stageId"),
        Field("amount", "decimal"),
        currency(),
        moment("closeDate"),
        Field("ownerName"),
        Field("url"),
        Field("integrationID", description="The CRM connection that it lives in."),
        Field("externalId", description="Its id there."),
        Field("externalAccountId", description="Its company's id there."),
        PROPERTIES,
    ),
)

ACTIONS = (
    Action(
        "get_crm_opportunity",
        "Read an opportunity: afresh from its CRM, or else from Ensue's records.",
        "repeatable",
        f"{_HERE}.lookups:prepare",
        f"{_HERE}.lookups:send",
        parameters=(
            *_RECORD_OR_QUOTE,
            Field("fields", "array", "More fields to read, by API name.", check=check_names),
        ),
        outputs=(
            *map(Field, ("opportunityId", "externalId", "name", "stage", "stageId")),
            Field("amount", "decimal"),
            *map(Field, ("currency", "closeDate", "ownerName", "url", "accountId", "externalAccountId", "quoteId")),
            Field("linkedQuoteIds", "array"),
            Field("fields", "object"),
        ),
        is_harmless=True,
        **_ONE_OF_THEM,
    ),
    Action(
        "create_crm_record",
        "Create the opportunity for a quote, or the company for an account, unless it has one.",
        "repeatable",
        f"{_HERE}.creating:prepare",
        f"{_HERE}.creating:send",
        parameters=(
            Field("objectType", required=True, choices=("opportunity", "deal", "company", "account")),
            Field("quoteId"),
            Field("opportunityId", description="In place of a quote: an opportunity that you keep in Ensue."),
            Field("accountId", description="Left out, the quote's, or else the run's."),
            _INTEGRATION,
            Field("stage", description="A label or an id. Left out, the first stage."),
            Field("pipeline", description="The id of a HubSpot pipeline. Left out, the default one."),
            *_VALUES,
            Field(
                "updateExisting", "boolean", "Write the values, but for the stage, to a record that is linked already."
            ),
        ),
        outputs=(*_flags("created", "updated", "skipped"), Field("externalId"), Field("opportunityId"), _REASON),
    ),
    Action(
        "update_crm_record",
        "Write a quote's amount, and any other values given, to its opportunity.",
        "repeatable",
        f"{_HERE}.updating:prepare_update",
        f"{_HERE}.updating:send_update",
        parameters=(Field("quoteId", required=True), *_VALUES),
        outputs=(*_flags("updated", "skipped"), Field("opportunityId"), _REASON),
    ),
    Action(
        "set_opportunity_stage",
        "Move an opportunity to a stage.",
        "repeatable",
        f"{_HERE}.updating:prepare_stage",
        f"{_HERE}.updating:send_stage",
        parameters=(
            Field("stage", description="A label in the opportunity's pipeline, or an id.", required=True),
            Field("subscriptionId", description="The subscription that its quote starts."),
            *_RECORD_OR_QUOTE,
        ),
        outputs=(*_flags("updated", "skipped"), Field("opportunityExternalId"), _REASON),
        one_of=(("subscriptionId", "quoteId", "recordID"),),
        only_one=True,
    ),
    Action(
        "create_quote_from_opportunity",
        "Make a draft quote with an opportunity's name and amount, unless it has an open or a signed one.",
        "repeatable",
        f"{_HERE}.quoting:prepare",
        f"{_HERE}.quoting:send",
        parameters=(
            Field("recordID", "any", "The opportunity's id in the CRM.", required=True),
            Field("integrationID", description="A CRM connection.", required=True),
            Field("kind", description="Left out, the opportunity's, or else `new`.", choices=QUOTE_KINDS),
            Field("accountId", description="Left out, the account of the opportunity's company."),
            Field("createAccount", "boolean", "Make an account for a company that has none."),
            Field("subscriptionId", description="To renew or expand. Left out, the only active one."),
            Field("terms"),
            Field("months", "integer", "The length of the term.", default=12, minimum=1, maximum=120),
            Field("validFor", "duration", default="30 days"),
        ),
        outputs=(*_flags("created"), *map(Field, ("quoteId", "subscriptionId", "opportunityId", "accountId")), _REASON),
    ),
    Action(
        "void_open_quotes_for_opportunity",
        "Void each of an opportunity's quotes that is a draft or awaits signing.",
        "local",
        f"{_HERE}.losing:void_quotes",
        parameters=_RECORD_OR_QUOTE,
        outputs=(
            Field("opportunityId"),
            Field("quotesVoided", "array", "Their ids."),
            Field("quotesSkipped", "array", "`{quoteId, reason}` for each."),
            _REASON,
        ),
        **_ONE_OF_THEM,
    ),
    Action(
        "cancel_renewal_for_lost_opportunity",
        "Have the subscription that a renewal opportunity was for end with its term.",
        "repeatable",
        f"{_HERE}.losing:prepare_cancellation",
        f"{_HERE}.losing:cancel",
        parameters=(
            *_RECORD_OR_QUOTE,
            Field("when", choices=("term_end", "period_end"), default="term_end"),
            Field("reason", default="The renewal was lost"),
            EVEN_IF_SETTLED,
        ),
        outputs=(*_flags("scheduled"), Field("subscriptionId"), Field("effectiveDate"), _REASON),
        ready="ensue.features.billing.systems:ready",
        tags=frozenset({"cancellation"}),
        **_ONE_OF_THEM,
    ),
)

FEATURE = Feature(
    actions=ACTIONS,
    events=(
        _changed("salesforce_opportunity_changed", "A Salesforce opportunity"),
        _changed("hubspot_deal_changed", "A HubSpot deal"),
    ),
    connections=(HUBSPOT, SALESFORCE),
    records=(OPPORTUNITY,),
    watchers=(
        Watcher("opportunity", changes=f"{_HERE}.opportunities:index_opportunity"),
        Watcher("quote", changes=f"{_HERE}.opportunities:index_quote"),
    ),
)
