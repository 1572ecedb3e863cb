"""Which field of a record each column goes to."""

import re
from collections.abc import Sequence

from ensue.catalog.declarations import Catalog
from ensue.catalog.fields import Field, describe
from ensue.core.errors import Invalid
from ensue.core.record_fields import NOT_FIELDS
from ensue.core.subjects import ACCOUNT_FIELDS, LOCATION_FIELDS
from ensue.features.audience.transfer import headings
from ensue.features.audience.transfer.cells import unguarded
from ensue.features.audience.transfer.headings import IGNORE, PROPERTY, Column
from ensue.language.errors import suggest

# Lists of these seldom have ids, and no money hangs on them.
MAY_LACK_IDS = ("lead", "review", "task", "note")

_SUBJECTS = {"account": ACCOUNT_FIELDS, "location": LOCATION_FIELDS}
_UNIT = re.compile(r"\(([A-Z]{3}|[$€£¥])\)")
_WHOSE = re.compile("^(customer|client|billing)")
_OF_CONTACT = {"email": "email", "phone": "phone", "first_name": "firstName", "last_name": "lastName"}
_AMOUNT = "amount total totalamount grandtotal value price"
# Other headings for a field, where the kind has it. A field's own name comes first.
_OTHER_NAMES = {
    "number": "no nr num",
    "id": "number no nr num",
    "amount": _AMOUNT,
    "total": _AMOUNT,
    "amountDue": "balance balancedue openbalance outstanding",
    "amountPaid": "paidamount",
    "currency": "currencycode",
    "status": "state stage",
    "accountId": "account accountnumber customerid clientid",
    "locationId": "location",
    "location_id": "location",
    "jobId": "jobnumber",
    "invoiceId": "invoicenumber",
    "estimateId": "estimatenumber",
    "issueDate": "date issued issuedon issuedat dateissued",
    "dueDate": "due",
    "expiresAt": "expiry expirydate expiration expirationdate validuntil",
    "sentAt": "date",
    "scheduledAt": "date start startdate",
    "completedAt": "completiondate",
    "createdAt": "date",
    "payUrl": "paymentlink paylink",
    "url": "link",
    "tags": "tag labels",
    "tagIds": "tags tag labels",
    "rating": "stars score",
    "text": "comment comments review note body",
    "assignee": "assignedto technician",
    "name": "company companyname customer customername",
    "billing_email": "email emailaddress customeremail",
}


class RecordHeadings:
    def __init__(self, catalog: Catalog, kind: str, mapping: Sequence[str] = ()) -> None:
        declared, kinds = catalog.records.get(kind), (*_SUBJECTS, *catalog.records)
        if kind not in kinds:
            hint = " Use: ensue contacts import" if kind.startswith("contact") else suggest(kind[:100], kinds)
            raise Invalid(f"There is no kind of record {describe(kind)}.{hint or ' Choose from ' + ', '.join(kinds)}")
        own = declared.fields if declared else _SUBJECTS[kind]
        self.kind, self.plural = kind, f"{kind} records"
        self.fields = {field.name: field for field in (Field("id"), *own, Field("updatedAt"))}
        self.if_no_header = (
            f"The file needs a header row that names fields of {self.plural}: {', '.join(self.fields)}. "
            "If it has them under other names, map them, such as 'Ref=id'."
        )
        self._chosen = dict(headings.read_mapping(entry, (*self.fields, "property", IGNORE)) for entry in mapping)
        # As a list of records shows them. An `updatedAt` decides what is stale, so it counts only where it is mapped.
        self._read_only = {*NOT_FIELDS, *(field.name for field in (declared.computed if declared else ()))} - {"id"}
        self._exact = {spelling: name for name in self.fields if name != "updatedAt" for spelling in _spellings(name)}
        self._loose: dict[str, str] = {}
        for name, others in _OTHER_NAMES.items():
            if name in self.fields:
                self._loose = dict.fromkeys(others.split(), name) | self._loose
        self._loose[headings.plain(kind)] = "text" if "text" in self.fields else self._loose["no"]
        if kind == "account":
            self._loose |= dict.fromkeys(("customerid", "clientid"), "id")

    def likeness(self, cells: Sequence[str]) -> int:
        targets = {self._chosen.get(cell.casefold()) or self._match(cell)[1] for cell in cells} & self.fields.keys()
        return len(targets) if len(targets) > 1 or targets & {"id", "number", "email", "phone"} else 0

    def columns(self, header: Sequence[str]) -> list[Column]:
        headings.require_columns(self._chosen, header)
        # Of the columns that may be one field, the best match has it, and the others are properties.
        best = dict.fromkeys(self._chosen.values(), "")
        for heading in sorted(header, key=lambda heading: self._match(heading)[0]):
            if heading.casefold() not in self._chosen:
                best.setdefault(self._match(heading)[1], headings.plain(heading))
        columns = []
        for number, heading in enumerate(header, 1):
            found = self._match(heading)[1]
            target = self._chosen.get(heading.casefold()) or (
                found if found and best[found] == headings.plain(heading) else self._other(heading)
            )
            if target == "property":
                target = PROPERTY + (unguarded(heading) or f"column_{number}")
            columns.append(Column(heading, target))
        headings.refuse_repeats(columns, (IGNORE,))
        if self.kind not in MAY_LACK_IDS and not {"id", "number"} & {column.target for column in columns}:
            raise Invalid(f"The file needs a column that tells its {self.plural} apart. Map one, such as 'Ref=id'.")
        return columns

    def _other(self, heading: str) -> str:
        if heading in self._read_only or "properties" not in self.fields:
            return IGNORE
        return heading if heading.startswith(PROPERTY) and heading != PROPERTY else "property"

    def _match(self, heading: str) -> tuple[int, str]:
        """How far it is from the field's own name, and the field; or no field."""
        word = headings.plain(_UNIT.sub("", heading[:100]).replace("#", "number"))
        short = word.removeprefix(headings.plain(self.kind))
        of_contact = _OF_CONTACT.get(headings.known_target(_WHOSE.sub("", word)) or "")
        found = (*map(self._exact.get, (word, short)), *map(self._loose.get, (word, short)), of_contact)
        return next(((rank, name) for rank, name in enumerate(found) if name in self.fields and name), (len(found), ""))


def _spellings(name: str) -> list[str]:
    """`sentAt` is also Sent on, Sent date and Date sent."""
    stem = re.sub("(At|Date)$", "", name)
    forms = () if stem == name else ("{}at", "{}on", "{}date", "date{}", *(["{}"] if name.endswith("At") else ()))
    return [headings.plain(name), *(form.format(stem.lower()) for form in forms)]
