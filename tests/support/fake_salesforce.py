"""Salesforce's REST API on loopback, written from its documented behaviour. It reads a small part of SOQL."""

import operator
import re
from decimal import Decimal
from urllib.parse import parse_qsl, unquote

from ensue.language.instants import format_instant, parse_instant
from ensue.language.jsoncodec import loads
from tests.support.fake_crm import FakeCrm, Refusal
from tests.support.receiver import Answer

KINDS = {"Opportunity": "opportunity", "Account": "company", "Contact": "contact"}
PREFIXES = {"opportunity": "006", "company": "001", "contact": "003"}
REQUIRED = {"opportunity": ("Name", "StageName", "CloseDate"), "company": ("Name",), "contact": ("LastName",)}
OPERATORS = {"=": operator.eq, ">": operator.gt, ">=": operator.ge}
OWNER = "005000000000007AAA"
SELECT = re.compile(r"SELECT ([\w, ]+) FROM (\w+)(?: WHERE (.+))? ORDER BY \w+(?: LIMIT (\d+))?")
CONDITION = re.compile(r"(\w+) (>=|>|=|LIKE) ('(?:[^'\\]|\\.)*'|[\w:-]+)(?: AND |$)")


class FakeSalesforce(FakeCrm):
    def __init__(self, clock):
        super().__init__(clock)
        self.client_secret = "fake-client-secret"
        self.tokens = set()  # clear it to end every session
        self.sign_ins = 0
        self.page_cap = 2000  # a page may hold fewer rows than were asked for
        self.is_over_quota = False
        self.stages = {name: name for name in ("Prospecting", "Closed Won", "Closed Lost")} | {"Sent": "Contract Sent"}
        opportunity = "Name StageName Amount CloseDate OwnerId AccountId Type NextStep Description Ensue_Key__c"
        self.columns = {
            "opportunity": set(opportunity.split()),
            "company": {"Name", "Website", "Description", "Ensue_Key__c"},
            "contact": {"Email", "FirstName", "LastName", "Phone", "MobilePhone", "Title", "MailingCity", "AccountId"},
        }

    def connection(self, **settings):
        """The body of `PUT /connections/NAME`."""
        given = {"base_url": self.url, "client_id": "fake-client", "client_secret": self.client_secret}
        return {"kind": "salesforce", "settings": given | settings}

    def _new_id(self, kind):
        return f"{PREFIXES[kind]}{next(self._numbers):012}AAA"

    def _serve(self, request):
        if request.path == "/services/oauth2/token":
            return self._sign_in(dict(parse_qsl(request.body.decode())))
        if request.headers.get("authorization", "").removeprefix("Bearer ") not in self.tokens:
            raise _error(401, "INVALID_SESSION_ID", "Session expired or invalid")
        if self.is_over_quota:
            raise _error(403, "REQUEST_LIMIT_EXCEEDED", "TotalRequests Limit exceeded.")
        query, body = dict(parse_qsl(request.query)), loads(request.body) if request.body else None
        match [request.method, *map(unquote, re.sub(r"^/services/data/v\d+\.0/", "", request.path).split("/"))]:
            case ["GET", "query"]:
                return Answer(200, self._query(query["q"]))
            case ["GET", "sobjects", "User", user] if user == OWNER:
                return Answer(200, {"Id": user, "Name": "Olive Owner"})
            case ["GET", "sobjects", name, id_] if id_ in self.records.get(KINDS.get(name), ()):
                return Answer(200, self._view(name, self.records[KINDS[name]][id_], query["fields"].split(",")))
            case ["PATCH", "sobjects", name, id_] if id_ in self.records[KINDS[name]]:
                self.edit(KINDS[name], id_, **self._valid(KINDS[name], body, self.fields(KINDS[name], id_)))
                return Answer(204)
            case ["PATCH", "sobjects", name, "Ensue_Key__c", key]:
                return self._upsert(KINDS[name], body | {"Ensue_Key__c": key})
            case ["POST", "sobjects", name]:
                return self._create(KINDS[name], body)
        raise _error(404, "NOT_FOUND", "The requested resource does not exist")

    def _sign_in(self, form):
        if (form.get("grant_type"), form.get("client_secret")) != ("client_credentials", self.client_secret):
            return Answer(400, {"error": "invalid_client", "error_description": "invalid client credentials"})
        self.sign_ins += 1
        self.tokens.add(token := f"00D!fake-session-{self.sign_ins}")
        return Answer(200, {"access_token": token, "instance_url": self.url, "token_type": "Bearer"})

    def _create(self, kind, body):
        values = self._valid(kind, body, {})
        return Answer(
            201, {"id": self.add(kind, values.pop("AccountId", None), **values), "success": True, "errors": []}
        )

    def _upsert(self, kind, body):
        for record in self.records[kind].values():
            if record.fields.get("Ensue_Key__c") == body["Ensue_Key__c"]:
                self.edit(kind, record.id, **self._valid(kind, body, record.fields))
                return Answer(200, {"id": record.id, "success": True, "errors": [], "created": False})
        return self._create(kind, body)

    def _valid(self, kind, given, current):
        if unknown := given.keys() - self.columns[kind]:
            raise _error(400, "INVALID_FIELD", f"No such column '{unknown.pop()}' on sobject")
        if missing := [name for name in REQUIRED[kind] if not (current | given).get(name)]:
            raise _error(400, "REQUIRED_FIELD_MISSING", f"Required fields are missing: [{', '.join(missing)}]")
        values = {name: None if value == "" else value for name, value in given.items()}
        if values.get("Amount") is not None:
            values["Amount"] = Decimal(values["Amount"]).quantize(Decimal("0.01"))
        if values.get("Email"):
            values["Email"] = values["Email"].lower()
        return values

    def _query(self, soql):
        parsed = SELECT.fullmatch(soql)
        if not parsed or CONDITION.sub("", parsed[3] or ""):
            raise _error(400, "MALFORMED_QUERY", "unexpected token")
        columns, name, where, limit = parsed.groups()
        if name == "OpportunityStage":
            rows = [{"ApiName": id_, "MasterLabel": label} for id_, label in self.stages.items()]
            return {"totalSize": len(rows), "done": True, "records": rows}
        names, conditions = [column.strip() for column in columns.split(",")], CONDITION.findall(where or "")
        self._check_columns(name, names)
        found = [r for r in self.records[KINDS[name]].values() if all(_holds(_row(r), *c) for c in conditions)]
        found = found[: int(limit)] if limit else found
        rows = [self._view(name, record, names) for record in found[: self.page_cap]]
        more = {} if len(rows) == len(found) else {"nextRecordsUrl": f"/services/data/v66.0/query/01g-{len(rows)}"}
        return {"totalSize": len(found), "done": not more, "records": rows, **more}

    def _check_columns(self, name, names):
        if unknown := set(names) - self.columns[KINDS[name]] - {"Id", "SystemModstamp"}:
            raise _error(400, "INVALID_FIELD", f"No such column '{unknown.pop()}' on entity '{name}'")
        if len(set(names)) < len(names):
            raise _error(400, "INVALID_FIELD", "duplicate field selected")

    def _view(self, name, record, names):
        self._check_columns(name, names)
        row = _row(record)
        return {"attributes": {"type": name}, **{column: row.get(column) for column in names}}


def _row(record):
    stamp = format_instant(record.versions[-1][0] // 1000 * 1000).replace("Z", ".000+0000")  # whole seconds
    return {"AccountId": record.company, **record.fields, "Id": record.id, "SystemModstamp": stamp}


def _holds(row, name, comparison, literal):
    if name == "SystemModstamp":
        return OPERATORS[comparison](parse_instant(row[name]), parse_instant(literal))
    text = literal[1:-1].strip("%") if comparison == "LIKE" else literal[1:-1]
    text = re.sub(r"\\(.)", lambda escape: {"n": "\n", "t": "\t"}.get(escape[1], escape[1]), text).lower()
    value = row.get(name)
    return value is not None and OPERATORS.get(comparison, operator.contains)(value.lower(), text)


def _error(status, code, message):
    return Refusal(status, [{"errorCode": code, "message": message}])
