"""HubSpot's CRM API on loopback, written from its documented behaviour."""

import operator
import re
from urllib.parse import parse_qsl, unquote

from ensue.language.instants import format_instant
from tests.support.fake_crm import FakeCrm, Refusal
from tests.support.receiver import Answer

KINDS = {"deals": "opportunity", "companies": "company", "contacts": "contact"}
OPERATORS = {"EQ": operator.eq, "GT": operator.gt, "GTE": operator.ge}
SEARCH_CAP = 10_000


class FakeHubSpot(FakeCrm):
    def __init__(self, clock):
        super().__init__(clock)
        self.token = "pat-na1-fake-token"
        self.search_lag = 0  # milliseconds until search shows a change
        self.page_cap = 200
        self.is_over_quota = False
        self.owners = {"7": {"firstName": "Olive", "lastName": "Owner"}}
        self.pipelines = {
            "default": {
                "appointmentscheduled": "Appointment Scheduled",
                "contractsent": "Contract Sent",
                "closedwon": "Closed Won",
                "closedlost": "Closed Lost",
            },
            "900": {"901": "Up for Renewal", "902": "Closed Won", "903": "Closed Lost"},
        }
        deal = "dealname dealstage pipeline amount deal_currency_code closedate hubspot_owner_id dealtype hs_next_step"
        self.properties = {
            "opportunity": {*deal.split(), "description", "ensue_key"},
            "company": {"name", "domain", "description", "ensue_key"},
            "contact": {"email", "firstname", "lastname", "phone", "mobilephone", "jobtitle", "company", "city"},
        }

    def connection(self, **settings):
        """The body of `PUT /connections/NAME`."""
        return {"kind": "hubspot", "settings": {"token": self.token, "base_url": self.url, **settings}}

    def _new_id(self, kind):
        return str(next(self._numbers))

    def _serve(self, request):
        if request.headers.get("authorization") != f"Bearer {self.token}":
            raise _error(401, "INVALID_AUTHENTICATION", "Authentication credentials not found.")
        if self.is_over_quota:
            raise Refusal(
                429, {"status": "error", "message": "You have reached your daily limit.", "policyName": "DAILY"}
            )
        route = re.fullmatch(r"/crm/(\w+)/20\d\d-\d\d/(\w+)(?:/([^/]+))?", request.path)
        match route and route.groups():
            case ("pipelines", "deals", None):
                return Answer(200, {"results": [_pipeline(*each) for each in self.pipelines.items()]})
            case ("owners", owner, None) if owner in self.owners:
                return Answer(200, {"id": owner, **self.owners[owner]})
            case ("objects", plural, "search"):
                return Answer(200, self._search(KINDS[plural], request.json))
            case ("objects", plural, None) if request.method == "POST":
                return Answer(201, self._create(KINDS[plural], request.json))
            case ("objects", plural, name) if name:
                return Answer(200, self._one(KINDS[plural], unquote(name), request))
        return Answer(404, "<html>Error 404 Not Found</html>")

    def _one(self, kind, name, request):
        query = dict(parse_qsl(request.query))
        unique = query.get("idProperty")
        record = self._having(kind, unique, name) if unique else self.records[kind].get(name)
        if record is None:
            raise _error(404, "OBJECT_NOT_FOUND", "Object not found.")
        if request.method == "PATCH":
            self.edit(kind, record.id, **self._valid(kind, request.json["properties"], record))
        view = self._view(kind, record, record.versions[-1], query.get("properties", "").split(","))
        if query.get("associations") == "companies" and record.company:
            types = [f"{'deal' if kind == 'opportunity' else kind}_to_company{end}" for end in ("", "_unlabeled")]
            view["associations"] = {"companies": {"results": [{"id": record.company, "type": t} for t in types]}}
        return view

    def _create(self, kind, body):
        company = next((each["to"]["id"] for each in body.get("associations", ())), None)
        given = {"pipeline": "default", **body["properties"]} if kind == "opportunity" else body["properties"]
        record = self.records[kind][self.add(kind, company, **self._valid(kind, given, None))]
        return self._view(kind, record, record.versions[-1], record.fields)

    def _valid(self, kind, given, record):
        for name, value in given.items():
            if name not in self.properties[kind]:
                raise _error(400, "VALIDATION_ERROR", f'Property "{name}" does not exist')
            other = self._having(kind, name, value) if name in ("email", "ensue_key") and value else None
            if other and other is not record:
                raise _error(409 if name == "email" else 400, "CONFLICT", f"Already exists. Existing ID: {other.id}")
        pipeline = ((record.fields if record else {}) | given).get("pipeline", "default")
        if "dealstage" in given and given["dealstage"] not in self.pipelines.get(pipeline, ()):
            raise _error(400, "VALIDATION_ERROR", f"{given['dealstage']} is not a valid pipeline stage ID")
        values = {name: value or None for name, value in given.items()}
        if len(values.get("closedate") or "") == len("2027-03-01"):
            values["closedate"] += "T00:00:00Z"
        if values.get("email"):
            values["email"] = values["email"].lower()
        return values

    def _having(self, kind, name, value):
        alike = (r for r in self.records[kind].values() if (r.fields.get(name) or "").lower() == value.lower())
        return next(alike, None)

    def _search(self, kind, body):
        start, limit = int(body.get("after", 0)), body.get("limit", 10)
        if limit > 200 or start + limit > SEARCH_CAP:
            raise _error(400, "VALIDATION_ERROR", "There was a problem with the request.")
        indexed_until, found = self.clock.now() - self.search_lag, []
        for record in self.records[kind].values():  # in order of id
            version = next((each for each in reversed(record.versions) if each[0] <= indexed_until), None)
            groups = body.get("filterGroups") or [{"filters": []}]
            if version and any(all(_holds(kind, record, version, f) for f in g["filters"]) for g in groups):
                found.append((record, version))
        end = start + min(limit, self.page_cap)
        results = [self._view(kind, *each, body.get("properties", ())) for each in found[start:end]]
        paging = {"paging": {"next": {"after": str(end)}}} if end < len(found) else {}
        return {"total": len(found), "results": results, **paging}

    def _view(self, kind, record, version, names):
        properties = {name: version[1].get(name) for name in names if name in self.properties[kind]}
        times = {"createdAt": format_instant(record.versions[0][0]), "updatedAt": format_instant(version[0])}
        return {"id": record.id, "properties": {**properties, "hs_object_id": record.id}, **times, "archived": False}


def _holds(kind, record, version, condition):
    numbers = {"hs_object_id": int(record.id), f"{'' if kind == 'contact' else 'hs_'}lastmodifieddate": version[0]}
    name, compare = condition["propertyName"], OPERATORS[condition["operator"]]
    if name in numbers:
        return compare(numbers[name], int(condition["value"]))
    return version[1].get(name) is not None and compare(version[1][name].lower(), condition["value"].lower())


def _pipeline(name, stages):
    listed = [{"id": id_, "label": label, "displayOrder": n} for n, (id_, label) in enumerate(stages.items())]
    return {"id": name, "label": name, "stages": listed}


def _error(status, category, message):
    return Refusal(status, {"status": "error", "category": category, "message": message})
