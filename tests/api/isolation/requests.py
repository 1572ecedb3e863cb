"""Requests to every route of the OpenAPI document, with someone else's ids wherever one fits.

A new route needs nothing here. Where its parameter's name gives no hint of a kind of id, it is tried with every id.
"""

import re
from itertools import product
from typing import Any, NamedTuple
from urllib.parse import quote

from tests.api.isolation.victim import EMAIL, PHONE, sample
from tests.support.steps import step, trigger

_KIND_OF = {"table": "lookups", "customer": "accounts", "left": "connections", "right": "connections"}
_KIND_OF |= {"integration": "connections", "billingcontact": "contacts", "previouspayment": "payments"}
_KIND_OF |= {"entity": "accounts", "key": "entries"}
_PLAIN = {"step": "ask", "number": "1", "hook": "messages", "event": "answer", "url": "http://receiver.invalid/own"}
_PLAIN |= {"from": "own@example.com", "email": "own@example.com", "subject": "Own", "text": "Own", "currency": "USD"}


class Request(NamedTuple):
    method: str
    path: str
    query: dict[str, str]
    body: Any


def ids_for(name, ids):
    """The ids that a field of this name could hold."""
    word = re.sub(r"_|_?(id|ID|Id)s?$", "", name).lower()
    if word in ("email", "emails", "billingemail", "to", "phone"):
        return [PHONE] if word == "phone" else [EMAIL]
    by_word = {kind.replace("_", "").removesuffix("s"): own for kind, own in ids.items()}
    return ids[_KIND_OF[word]] if word in _KIND_OF else by_word.get(word.removesuffix("s"), [])


def every_id(ids):
    return list(dict.fromkeys(each for own in ids.values() for each in own))


class Walk:
    def __init__(self, openapi, catalog, ids):
        self.schemas, self.catalog, self.ids = openapi["components"]["schemas"], catalog, ids
        self.routes = [(m.upper(), path, op) for path, ops in openapi["paths"].items() for m, op in ops.items()]

    def requests(self, method, path, operation):
        parameters = operation.get("parameters", [])
        queries = [{p["name"]: v} for p in parameters if p["in"] == "query" for v in ids_for(p["name"], self.ids)]
        content = operation.get("requestBody", {}).get("content", {"": {"schema": None}})
        own = ids_for(path.rpartition("/")[2], self.ids) or ids_for(path.split("/")[-2], self.ids)
        for number, url in enumerate(self._urls(path, {p["name"]: p["schema"] for p in parameters})):
            plain, *bodies = self._bodies(url, next(iter(content.values()))["schema"], own)
            yield Request(method, url, {}, plain)
            yield from (Request(method, url, query, plain) for query in queries)
            if number == 0 or "{kind}" in path:
                yield from (Request(method, url, {}, body) for body in bodies)

    def _urls(self, path, schemas):
        if "/records/{kind}" in path:
            kinds = ("account", "contact", "location", *self.catalog.records)
            return [path.format(kind=kind, record_id=self.ids[f"{kind}s"][0]) for kind in kinds]
        segments, choices = path.split("/"), []
        for before, segment in zip(["", *segments], segments, strict=False):
            name = segment.strip("{}")
            if name == segment:
                choices.append([segment])
                continue
            values = self.resolved(schemas[name]).get("enum") or self.ids.get(before) or ids_for(name, self.ids)
            values = values or ([_PLAIN[name]] if name in _PLAIN else every_id(self.ids))
            choices.append([quote(value, safe="") for value in values])
        return ["/".join(parts) for parts in product(*choices)]

    def _bodies(self, url, schema, own):
        """A plain one first, then one for each id in each field that could hold it."""
        if schema is None:
            return [None]
        schema = self.resolved(schema)
        if schema.get("type") == "array":
            return [[body] for body in self._bodies(url, schema.get("items", {}), own)]
        if schema.get("type") == "string":
            return [f"id,email,first_name,source,target\nnorth-contact,{EMAIL},Changed,a,b\n"]
        if kind := re.search(r"/records/(\w+)(/north)?", url):
            return self._records(kind[1], is_named=bool(kind[2]))
        if url.endswith(("/v1/automations", "/validate")):
            steps = [trigger("theirs"), step("end", "stop")]
            places = ({}, {"location": "north"}, {"location": "south"})
            return [{"name": name, "steps": steps, **place} for name in self.ids["automations"] for place in places]
        fields = schema.get("properties") or {"email": {}, "id": {}}
        plain = {name: self._plain(name, fields[name]) for name in schema.get("required", ())}
        bodies = [plain]
        for name, field in fields.items():
            is_list = self.resolved(field).get("type") == "array"
            values = own or self.ids["runs"] if name in ("id", "ids") else ids_for(name, self.ids)
            bodies += [plain | {name: [value] if is_list else value} for value in values]
        if "payload" in fields:
            bodies += [plain | {"payload": {f"{kind}Id": f"north-{kind}"}} for kind in ("account", "invoice")]
        return bodies

    def _records(self, kind, *, is_named):
        fields = self.catalog.records[kind].fields if kind in self.catalog.records else ()
        known = _PLAIN | {"accountId": "own-account", "contactId": "own-contact"}
        plain = {f.name: sample(f, known) for f in fields if f.required} | {"properties": {"note": "changed"}}
        if is_named:
            return [plain]
        named = [{f.name: value} for f in fields if f.type == "string" for value in ids_for(f.name, self.ids)[:1]]
        return [plain | {"id": f"north-{kind}"}, *(plain | {"id": f"own-{kind}"} | each for each in named)]

    def _plain(self, name, schema):
        schema = self.resolved(schema)
        by_type = {"integer": 1, "boolean": True, "object": {}, "array": []}
        return schema["enum"][0] if "enum" in schema else _PLAIN.get(name, by_type.get(schema.get("type"), "answer"))

    def resolved(self, schema):
        if "$ref" in schema:
            return self.resolved(self.schemas[schema["$ref"].rpartition("/")[2]])
        if "anyOf" in schema:
            return self.resolved(next(each for each in schema["anyOf"] if each.get("type") != "null"))
        return schema | {"type": schema["type"][0]} if isinstance(schema.get("type"), list) else schema


def configs(action, ids):
    """Settings for an action: with all that it requires, and then with each id in each parameter that could hold it."""

    def given(field, value):
        return [value] if field.type == "array" else value

    takers = [field for field in action.parameters if field.type in ("string", "any", "array") and not field.choices]
    theirs = {field.name: [given(field, value) for value in ids_for(field.name, ids)] for field in takers}
    needed = {group[0] for group in action.one_of} | ({"from", "subject", "text"} if "mail" in action.tags else set())
    known = _PLAIN | {name: values[0] for name, values in theirs.items() if values}
    known |= {"tagIds": ["changed"], "outputs": {"a": 1}, "code": "outputs['a'] = 1", "operation": "trim"}
    plain = {f.name: sample(f, known) for f in action.parameters if f.required or f.name in needed}
    yield plain
    for name, values in theirs.items():
        rivals = {other for group in action.one_of if action.only_one and name in group for other in group}
        rest = {other: value for other, value in plain.items() if other not in rivals}
        yield from (rest | {name: value} for value in values if plain.get(name) != value)
