"""A tree as closures, built once and run many times."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ensue.language.errors import ExpressionError, suggest
from ensue.language.expr import access, closures, operators, syntax
from ensue.language.expr.access import Reference, Step
from ensue.language.expr.frame import Code
from ensue.language.expr.functions import ADDITIONS, FUNCTIONS, METHODS, PREDICATES
from ensue.language.expr.parser import MAX_NESTING, parse_reference, too_deep
from ensue.language.expr.syntax import Constant, Node

_LOGICAL = {"and": False, "&&": False, "or": True, "||": True}
_TOLERATES_NIL = frozenset({"==", "!=", "in", "contains", "startsWith", "endsWith", "matches"})
_POINTERS: dict[str, Code] = {
    "#": lambda frame: frame.item,
    "#index": lambda frame: frame.index,
    "#acc": lambda frame: frame.accumulator,
}
_METHOD_WEIGHT = 12


class Compiler:
    """Compiles the trees of one source text and notes what they refer to.

    A node is `guarded` where its absence is provided for: left of `??`, compared with nil, or examined by a test.
    """

    def __init__(self, source: str, *, in_condition: bool = False) -> None:
        self.references: dict[Reference, None] = {}
        # Functions called and variables declared, which expr does not let the data share a name with.
        self.claimed_names: dict[str, int] = {}
        self._source = source
        self._in_condition = in_condition
        self._braced = False
        self._testing = False
        self._pointers: tuple[str, ...] = ()
        self._variables: set[str] = set()
        self._depth = 0
        self._weight = 0
        self._at = 0

    def compile(self, node: Node, guarded: bool = False) -> Code:
        self._depth += 1
        self._weight += 1
        if self._depth > MAX_NESTING:
            raise too_deep().locate(self._source, self._at)
        code = self._dispatch(node, guarded)
        self._depth -= 1
        return code

    def _dispatch(self, node: Node, guarded: bool) -> Code:
        match node:
            case Constant(value):
                return lambda _: value
            case syntax.Name(name, _):
                return self._access(syntax.Access(node, [], name), guarded)
            case syntax.Access():
                return self._access(node, guarded)
            case syntax.Pointer():
                return self._pointer(node)
            case syntax.Braced(inner):
                with self._setting(_braced=True):
                    return self.compile(inner, guarded)
            case syntax.Text():
                return self._text(node)
            case syntax.ListOf(items):
                self._weight += 4
                codes = [self.compile(item) for item in items]
                return lambda frame: [code(frame) for code in codes]
            case syntax.ObjectOf(pairs, at):
                self._weight += 10
                return self._located(closures.build_object([(self.compile(k), self.compile(v)) for k, v in pairs]), at)
            case syntax.Unary(symbol, operand, at):
                apply, code = operators.UNARY[symbol], self.compile(operand)
                return self._located(lambda frame: apply(frame, code(frame)), at)
            case syntax.Chain():
                return self._chain(node, guarded)
            case syntax.Between(first, links):
                start = self.compile(first)
                tests = [(operators.BINARY[link.symbol], self.compile(link.operand)) for link in links]
                return self._located(closures.between(start, tests), links[0].at)
            case syntax.Call():
                return self._call(node)
            case syntax.Choice():
                return self._choice(node, guarded)
            case syntax.Block():
                return self._block(node, guarded)

    @contextmanager
    def _setting(self, **state: Any) -> Iterator[None]:
        before = {name: getattr(self, name) for name in state}
        vars(self).update(state)
        yield
        vars(self).update(before)

    def _error(self, cause: str, at: int) -> ExpressionError:
        return ExpressionError(cause).locate(self._source, at)

    def _located(self, code: Code, at: int) -> Code:
        return closures.located(code, self._source, at)

    def _pointer(self, node: syntax.Pointer) -> Code:
        if not self._pointers:
            raise self._error("'#' and '.name' only work inside a predicate, as in any(list, .paid)", node.at)
        if node.name not in self._pointers:
            raise self._error(f"this predicate has no {node.name}; it has {', '.join(self._pointers)}", node.at)
        return _POINTERS[node.name]

    def _text(self, node: syntax.Text) -> Code:
        text = node.text
        if self._braced or not self._in_condition:
            return lambda _: text
        parts: list[Code] = []
        position = 0
        while (start := text.find("{{", position)) >= 0 and "}}" in text[start:]:
            parts.append(self.compile(Constant(text[position:start])))
            with self._setting(_source=text):
                reference, position = parse_reference(text, start)
                parts.append(self.compile(reference))
        return closures.join_text([*parts, self.compile(Constant(text[position:]))])

    def _access(self, node: syntax.Access, guarded: bool) -> Code:
        base, steps = node.base, node.steps
        guarded = guarded or any(step.optional for step in steps)
        self._weight += len(steps)
        if isinstance(base, syntax.Name) and base.name not in self._variables:
            keys = _fixed_keys(steps)
            steps = steps[len(keys) :]
            start = self._path(keys if base.name == "$env" else (base.name, *keys), base.at, guarded)
        elif isinstance(base, syntax.Name):
            start = closures.read_variable(base.name)
        else:
            start = self.compile(base, guarded)
        if not steps:
            return start
        # After a `?.`, nil passes through the methods and slices that follow as well.
        skip_from = next((step.at for step in node.steps if step.optional), len(self._source))
        compiled = [(self._step(step), step.at >= skip_from, step.at) for step in steps]
        return closures.follow(start, compiled, node.written, guarded, self._source)

    def _path(self, path: tuple[str, ...], at: int, guarded: bool) -> Code:
        if not path:
            return lambda frame: frame.data
        self.references[Reference(path, self._braced)] = None
        return access.read_path(path, ".".join(path), self._source, at, guarded=guarded, traced=self._in_condition)

    def _step(self, step: syntax.Member | syntax.Slice | syntax.Method) -> Step:
        if isinstance(step, syntax.Member):
            return access.member_step(self.compile(step.key))
        if isinstance(step, syntax.Slice):
            start, stop = (None if bound is None else self.compile(bound) for bound in (step.start, step.stop))
            return access.slice_step(start, stop)
        if step.name not in METHODS:
            hint = f" Write {step.name}(value)." if step.name in FUNCTIONS else suggest(step.name, METHODS)
            raise self._error(f"unknown method '{step.name}'.{hint}", step.at)
        self._weight += _METHOD_WEIGHT
        return closures.call_method(step.name, [self.compile(argument) for argument in step.arguments])

    def _chain(self, node: syntax.Chain, guarded: bool) -> Code:
        links = node.links
        self._at = links[0].at
        self._weight += len(links)
        first = self.compile(node.first, self._guards(links[0].symbol, links[0].operand))
        steps = []
        for link, following in zip(links, [*links[1:], None], strict=True):
            if link.symbol == "??":
                covered = guarded if following is None else following.symbol == "??"
            else:
                covered = self._guards(link.symbol, node.first)
            operand = self._operand(link, covered)
            if len(links) == 1 and link.symbol in operators.BINARY and not link.negated:
                return closures.binary(operators.BINARY[link.symbol], first, operand, self._source, link.at)
            steps.append((_link_step(link, operand), link.at))
        return closures.chain(first, steps, self._source)

    def _guards(self, symbol: str, other: Node) -> bool:
        compared_with_nil = symbol in ("==", "!=") and isinstance(other, Constant) and other.value is None
        return symbol == "??" or compared_with_nil or (self._testing and symbol in _TOLERATES_NIL)

    def _operand(self, link: syntax.Link, guarded: bool) -> Code:
        match link.symbol, link.operand:
            case "in", syntax.Chain(first, [syntax.Link("..", last, at, _)]):
                return closures.binary(operators.bounds, self.compile(first), self.compile(last), self._source, at)
            case "matches", Constant(str(pattern)):
                self._check(operators.compile_pattern, pattern, link.at)
            case symbol, Constant(value) if symbol in _LOGICAL:
                self._check(operators.truth, value, link.at)
        return self.compile(link.operand, guarded)

    def _check(self, check: Callable[[Any], object], constant: Any, at: int) -> None:
        try:
            check(constant)
        except ExpressionError as error:
            raise error.locate(self._source, at) from None

    def _call(self, node: syntax.Call) -> Code:
        name, arguments, self._at = node.name, node.arguments, node.at
        function = FUNCTIONS.get(name) or PREDICATES.get(name)
        if function is None:
            raise self._error(f"unknown function '{name}'.{suggest(name, [*FUNCTIONS, *PREDICATES])}", node.at)
        self._check(lambda count: function.check_count(name, count), len(arguments), node.at)
        if not node.qualified and name not in ADDITIONS:
            self.claimed_names.setdefault(name, node.at)
        self._weight += function.weight
        if name in FUNCTIONS:
            codes = [self.compile(argument) for argument in arguments]
            return closures.call(name, function.run, codes, self._source, node.at)
        items, extras = self.compile(arguments[0]), [self.compile(argument) for argument in arguments[2:]]
        if function.is_test and isinstance(arguments[-1], Constant):
            self._check(operators.truth, arguments[-1].value, node.at)
        before = self._weight
        with self._setting(_pointers=function.pointers, _testing=function.is_test):
            body = self.compile(arguments[1]) if len(arguments) > 1 else _POINTERS["#"]
        loop = closures.loop(name, function.run, items, body, self._weight - before + 2, extras)
        # The loop pays for its body item by item, so a loop around this one must not pay for it again.
        self._weight = before
        return self._located(loop, node.at)

    def _choice(self, node: syntax.Choice, guarded: bool) -> Code:
        cases = []
        for case in node.cases:
            with self._setting(_testing=True):
                test = self.compile(case.test)
            result = self.compile(Constant(True) if case.result is None else case.result, guarded)
            cases.append((self._located(closures.test(test), case.at), result))
        return closures.choose(cases, self.compile(node.otherwise, guarded))

    def _block(self, node: syntax.Block, guarded: bool) -> Code:
        statements = []
        with self._setting(_variables=set(self._variables)):
            for variable, value in node.statements:
                statements.append((variable.name if variable else "", self.compile(value)))
                if variable:
                    self._declare(variable)
            return closures.block(statements, self.compile(node.result, guarded))

    def _declare(self, variable: syntax.Name) -> None:
        name = variable.name
        if name in self._variables or name == "$env":
            raise self._error(f"'{name}' is already declared", variable.at)
        if (name in FUNCTIONS or name in PREDICATES) and name not in ADDITIONS:
            raise self._error(f"'{name}' is a function, so it cannot name a variable", variable.at)
        self._variables.add(name)
        self.claimed_names.setdefault(name, variable.at)


def _fixed_keys(steps: list[syntax.Member | syntax.Slice | syntax.Method]) -> tuple[str, ...]:
    keys = []
    for step in steps:
        if not (isinstance(step, syntax.Member) and isinstance(step.key, Constant) and isinstance(step.key.value, str)):
            break
        keys.append(step.key.value)
    return tuple(keys)


def _link_step(link: syntax.Link, operand: Code) -> Step:
    if link.symbol == "??":
        return lambda frame, left: operand(frame) if left is None else left
    if link.symbol in _LOGICAL:
        decisive = _LOGICAL[link.symbol]
        return lambda frame, left: left if operators.truth(left) is decisive else operand(frame)
    apply = operators.BINARY[link.symbol]
    if link.negated:
        return lambda frame, left: not apply(frame, left, operand(frame))
    return lambda frame, left: apply(frame, left, operand(frame))
