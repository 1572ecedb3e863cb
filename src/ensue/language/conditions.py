"""Conditions in their three forms (an expression, a group of them, rules), compiled to one kind of test."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ensue.language.errors import AbsentError, ExpressionError, LimitError, quote, suggest
from ensue.language.expr.access import Reference
from ensue.language.expr.compiler import Compiler
from ensue.language.expr.frame import Code, Frame
from ensue.language.expr.operators import truth
from ensue.language.expr.parser import parse, too_deep
from ensue.language.expressions import within_stack
from ensue.language.jsoncodec import MAX_DEPTH
from ensue.language.rules import SPELLINGS, Clause, compile_rule
from ensue.language.values import preview

_MATCHES = {"all": "and", "any": "or"}
_JOINS = ("and", "or", "not")

_MATCH_SCHEMA: dict[str, Any] = {"enum": list(_MATCHES), "default": "all"}
RULES_SCHEMA: dict[str, Any] = {
    "type": "array",
    "minItems": 1,
    "description": "Rules over fields. Text comparisons ignore case.",
    "items": {
        "type": "object",
        "properties": {
            "field": {"type": "string", "description": "A dot path, such as contact.properties.plan."},
            "operator": {"enum": list(SPELLINGS)},
            "value": {"description": "What to compare with. It may hold {{ }} references."},
            "match": _MATCH_SCHEMA,
            "rules": {"type": "array", "minItems": 1, "items": {"type": "object"}, "description": "Nested rules."},
        },
        "anyOf": [{"required": ["field", "operator"]}, {"required": ["rules"]}],
    },
}
CONDITION_SCHEMA: dict[str, Any] = {
    "description": "An expression, a group of expressions, or rules.",
    "anyOf": [
        {"type": "string", "minLength": 1},
        {"type": "boolean"},
        {
            "type": "object",
            "properties": {
                "operator": {"enum": list(_JOINS), "default": "and"},
                "expressions": {"type": "array", "minItems": 1, "items": {"type": ["string", "boolean", "object"]}},
            },
            "required": ["expressions"],
            "additionalProperties": False,
        },
        {"type": "object", "properties": {"match": _MATCH_SCHEMA, "rules": RULES_SCHEMA}, "required": ["rules"]},
    ],
}


@dataclass(frozen=True, slots=True)
class Verdict:
    satisfied: bool
    # Each path that was read and found, with its value cut short.
    values: dict[str, Any]
    absent: list[str]
    # Why the condition could not be evaluated, if it could not.
    error: str | None


class Condition:
    __slots__ = ("_code", "references", "source")

    def __init__(self, clause: Clause) -> None:
        self._code = clause.code
        self.source: str = clause.source
        self.references: tuple[Reference, ...] = tuple(dict.fromkeys(clause.references))

    def __repr__(self) -> str:
        return f"Condition({self.source!r})"

    def check(self, data: Mapping[str, Any], now: int) -> Verdict:
        """What cannot be evaluated is not satisfied. Only LimitError and Unavailable are raised."""
        frame = Frame(data, now)
        satisfied, problem = False, None
        try:
            satisfied = self._code(frame)
        except LimitError:
            raise
        except ExpressionError as error:
            problem = str(error)
            _note_absence(frame, error)
        except RecursionError:
            raise too_deep() from None
        values = {path: preview(value) for path, value in frame.seen.items()}
        return Verdict(satisfied, values, list(frame.absent), problem)


def compile_condition(config: Mapping[str, Any]) -> Condition | None:
    """The condition in a step's config, if it has one."""
    has_expression, has_rules = config.get("condition") is not None, config.get("rules") is not None
    if has_expression and has_rules:
        raise ExpressionError("give either 'condition' or 'rules', not both")
    with within_stack():
        if has_expression:
            return Condition(_clause(config["condition"], 0))
        # Waits and exits use `match` for something else, so by itself it counts only as all or any.
        if has_rules or config.get("match") in tuple(_MATCHES):
            return Condition(_rule_group({key: config[key] for key in ("match", "rules") if key in config}, 0))
    return None


def _clause(spec: Any, depth: int) -> Clause:
    if isinstance(spec, bool):
        return Clause(lambda _: spec, "true" if spec else "false", ())
    if isinstance(spec, str):
        compiler = Compiler(spec, in_condition=True)
        code = compiler.compile(parse(spec))
        return Clause(lambda frame: truth(code(frame)), spec.strip(), tuple(compiler.references), is_compound=True)
    if not isinstance(spec, Mapping):
        raise ExpressionError(
            f"a condition is an expression, {{operator, expressions}} or {{match, rules}}, not {quote(spec)}"
        )
    if "rules" in spec or "match" in spec or "field" in spec:
        return _rule(spec, depth)
    _check_keys(spec, "a condition", ("operator", "expressions"))
    join = _choice(spec, "operator", _JOINS, "and")
    return _group(join, _members(spec, "expressions", _clause, depth))


def _rule(spec: Any, depth: int) -> Clause:
    if not isinstance(spec, Mapping):
        raise ExpressionError(f"a rule is {{field, operator, value}} or {{match, rules}}, not {quote(spec)}")
    if "rules" in spec or "match" in spec:
        return _rule_group(spec, depth)
    _check_keys(spec, "a rule", ("field", "operator", "value", "type"))
    _choice(spec, "type", ("rule",), "rule")
    return compile_rule(spec)


def _rule_group(spec: Mapping[str, Any], depth: int) -> Clause:
    _check_keys(spec, "a group of rules", ("type", "rules") if "type" in spec else ("match", "rules"))
    join = _choice(spec, "type", ("and", "or"), _MATCHES[_choice(spec, "match", tuple(_MATCHES), "all")])
    return _group(join, _members(spec, "rules", _rule, depth))


def _check_keys(spec: Mapping[str, Any], what: str, known: tuple[str, ...]) -> None:
    for key in spec:
        if key not in known:
            raise ExpressionError(f"{what} has no key {quote(key)}.{suggest(key, (*known, 'rules'))}")


def _choice(spec: Mapping[str, Any], key: str, options: tuple[str, ...], default: str) -> str:
    value = spec.get(key)
    if value is not None and value not in options:
        hint = suggest(value, options) if isinstance(value, str) else ""
        raise ExpressionError(f"'{key}' must be one of {', '.join(options)}; got {quote(value)}.{hint}")
    return value or default


def _members(spec: Mapping[str, Any], key: str, build: Callable[[Any, int], Clause], depth: int) -> list[Clause]:
    members = spec.get(key)
    if not isinstance(members, list | tuple) or not members:
        raise ExpressionError(f"'{key}' must be a list with at least one entry")
    if depth >= MAX_DEPTH:
        raise LimitError(f"the condition is nested deeper than the limit of {MAX_DEPTH}")
    return [build(member, depth + 1) for member in members]


def _group(join: str, members: list[Clause]) -> Clause:
    if len(members) == 1 and join != "not":
        return members[0]
    references = tuple(reference for member in members for reference in member.references)
    sources = [f"({member.source})" if member.is_compound and len(members) > 1 else member.source for member in members]
    code = _settled_by(join != "and", [member.code for member in members])
    if join == "not":
        return Clause(lambda frame: not code(frame), f"not ({' or '.join(sources)})", references)
    return Clause(code, f" {join} ".join(sources), references, is_compound=True)


def _settled_by(decisive: bool, members: list[Code]) -> Code:
    """One decisive member settles the group. Failing that, a member that cannot be evaluated leaves it unknown too."""

    def run(frame: Frame) -> bool:
        unknown: ExpressionError | None = None
        for member in members:
            try:
                if bool(member(frame)) is decisive:
                    return decisive
            except LimitError:
                raise
            except ExpressionError as error:
                unknown = unknown or error
                _note_absence(frame, error)
        if unknown:
            raise unknown
        return not decisive

    return run


def _note_absence(frame: Frame, error: ExpressionError) -> None:
    if isinstance(error, AbsentError):
        frame.absent[error.path] = None
