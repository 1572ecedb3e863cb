"""A request that was accepted, again and again with one part replaced by a value that databases and parsers dislike."""

import random
import string
from urllib.parse import quote

_UNCOMPRESSIBLE = "".join(random.Random(0).choices(string.ascii_lowercase, k=9000))  # too long for an index entry
TEXTS = ["a\0b", "\ud800", "", "²", "{{", _UNCOMPRESSIBLE, str(2**63), "9999-12-31T23:59:59-23:59", "0001-01-01"]
NUMBERS = [-1, 0, 2**31, 2**63 - 1, 2**63, -(10**30), 1e308]
_BY_TYPE = {
    "string": TEXTS,
    "integer": NUMBERS,
    "number": NUMBERS,
    "boolean": [],
    "array": [[None], [[]], *([text] for text in TEXTS)],
    "object": [{"a": [{}]}, *({text: text} for text in TEXTS)],
}
ANY = [*TEXTS, 2**63, 1e308, None, True, [[]], ["a\0b"], {"a\0b": {}}]


def in_url(value):
    return quote(str(value), safe="", errors="surrogatepass")


def encoded(fields):
    return "&".join(f"{in_url(name)}={in_url(value)}" for name, value in fields.items())


def variants(value, schema, resolved, depth=0):
    """`resolved` follows a schema's references. Fields that the schema declares are tried even if they are absent."""
    schema = resolved(schema)
    yield from _BY_TYPE.get(schema.get("type"), ANY)
    if depth > 5:
        return
    if isinstance(value, dict) or (value is None and "properties" in schema):
        value, declared = value or {}, schema.get("properties", {})
        for name in {**declared, **value}:
            for other in variants(value.get(name), declared.get(name, {}), resolved, depth + 1):
                yield value | {name: other}
    elif isinstance(value, list) and value:
        for other in variants(value[0], schema.get("items", {}), resolved, depth + 1):
            yield [other, *value[1:]]
