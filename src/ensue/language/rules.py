"""Rules: a field, an operator and a value, built on the operators of expressions but ignoring the case of text."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ensue.language.errors import ExpressionError, quote, suggest
from ensue.language.expr.access import ABSENT, Reference, member
from ensue.language.expr.frame import Code, Frame
from ensue.language.expr.kinds import NUMBERS, deeper
from ensue.language.expr.operators import BINARY
from ensue.language.jsoncodec import dumps
from ensue.language.templates import Template
from ensue.language.values import adopt, to_text

_Test = Callable[[Frame, Any, Any], bool]


class Clause(NamedTuple):
    """Any part of a condition, compiled."""

    code: Code
    source: str
    references: tuple[Reference, ...]
    is_compound: bool = False


def _fold(frame: Frame, value: Any, depth: int = 0) -> Any:
    if isinstance(value, str):
        frame.scan_text(len(value))
        return value.casefold()
    if isinstance(value, list):
        frame.spend(len(value))
        return [_fold(frame, item, deeper(depth)) for item in value]
    return value


def _comparing(symbol: str) -> _Test:
    apply = BINARY[symbol]
    return lambda frame, field, value: apply(frame, _fold(frame, field), _fold(frame, value))


def _on_text(symbol: str) -> _Test:
    """A number is read as its digits, so that a postcode stored as one still starts with "90"."""
    compare = _comparing(symbol)
    return lambda frame, *sides: compare(frame, *(to_text(side) if type(side) in NUMBERS else side for side in sides))


_same, _in_list, _in_text = _comparing("=="), _comparing("in"), _on_text("contains")


def _equals(frame: Frame, field: Any, value: Any) -> bool:
    """A boolean equals its name, since a spreadsheet's TRUE arrives as text."""
    if {type(field), type(value)} == {bool, str}:
        return _same(frame, to_text(field), to_text(value))
    return _same(frame, field, value)


def _contains(frame: Frame, field: Any, value: Any) -> bool:
    return _in_list(frame, value, field) if isinstance(field, list) else _in_text(frame, field, value)


_WITH_VALUE: dict[str, _Test] = {
    "eq": _equals,
    "neq": lambda frame, field, value: not _equals(frame, field, value),
    "gt": _comparing(">"),
    "gte": _comparing(">="),
    "lt": _comparing("<"),
    "lte": _comparing("<="),
    "contains": _contains,
    "not_contains": lambda frame, field, value: not _contains(frame, field, value),
    "starts_with": _on_text("startsWith"),
    "ends_with": _on_text("endsWith"),
}
_WITHOUT_VALUE: dict[str, Callable[[Any], bool]] = {
    "exists": lambda field: field is not None,
    "not_exists": lambda field: field is None,
    "is_empty": lambda field: field is None or (isinstance(field, str | list | Mapping) and not field),
}
_ALIASES = {"equals": "eq", "has": "contains", "lacks": "not_contains"}
_SYMBOLS = {"==": "eq", "=": "eq", "!=": "neq", ">": "gt", ">=": "gte", "<": "lt", "<=": "lte"}

OPERATORS = (*_WITH_VALUE, *_WITHOUT_VALUE)
SPELLINGS = (*OPERATORS, *_ALIASES)


def compile_rule(rule: Mapping[str, Any]) -> Clause:
    path = _field_path(rule.get("field"))
    field, read = ".".join(path), _read_field(path)
    operator = _operator_name(rule.get("operator"), field)
    references = (Reference(path, False),)
    if operator in _WITHOUT_VALUE:
        if rule.get("value") not in (None, "", True):
            raise ExpressionError(f"the rule on {field} has a value, which '{operator}' does not take")
        holds = _WITHOUT_VALUE[operator]
        return Clause(lambda frame: holds(read(frame)), f"{field} {operator}", references)
    if "value" not in rule or (rule["value"] is None and operator not in ("eq", "neq")):
        raise ExpressionError(f"the rule on {field} needs a value for '{operator}'")
    test, wanted = _WITH_VALUE[operator], Template(rule["value"], "text", False, in_condition=True)
    source = f"{field} {operator} {dumps(adopt(rule['value']))}"

    def run(frame: Frame) -> bool:
        actual = read(frame)
        # Strictly, so that two absent fields do not pass for equal.
        frame.strict = True
        try:
            value = wanted.render_in(frame)
        finally:
            frame.strict = False
        try:
            return test(frame, actual, value)
        except ExpressionError as error:
            error.place = f"the rule on {field}"
            raise

    return Clause(run, source, references + wanted.references)


def _field_path(field: Any) -> tuple[str, ...]:
    if not isinstance(field, str):
        raise ExpressionError("a rule needs a field, such as contact.properties.plan")
    path = tuple(field.strip().split("."))
    if not all(path) or "{{" in field:
        raise ExpressionError(f"the field {quote(field)} is not a dot path, such as contact.properties.plan")
    return path


def _operator_name(name: Any, field: str) -> str:
    if not isinstance(name, str):
        raise ExpressionError(f"the rule on {field} needs an operator, one of {', '.join(OPERATORS)}")
    if name not in OPERATORS and name not in _ALIASES:
        hint = suggest(_SYMBOLS.get(name, name), OPERATORS) or f" Use one of {', '.join(OPERATORS)}."
        raise ExpressionError(f"the rule on {field} has the unknown operator {quote(name)}.{hint}")
    return canonical_operator(name)


def canonical_operator(name: str) -> str:
    return _ALIASES.get(name, name)


def _read_field(path: tuple[str, ...]) -> Code:
    label = ".".join(path)

    def read(frame: Frame) -> Any:
        value: Any = frame.data
        for key in path:
            if isinstance(value, list) and key.isdecimal() and len(key) < 10:
                value = member(frame, value, int(key))
            else:
                value = member(frame, value, key) if isinstance(value, Mapping) else ABSENT
            if value is ABSENT:
                frame.absent[label] = None
                return None
        frame.seen[label] = value = adopt(value) if type(value) is float else value
        return value

    return read
