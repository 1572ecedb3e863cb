"""Tokens as a tree, by precedence climbing.

There is no parser generator, since its start-up would be paid by every command, and expr's grammar suits one badly:
`{` opens a predicate or an object depending on the function, and a reference ends in the middle of other text.
"""

from collections.abc import Callable
from typing import TypeVar

from ensue.language.errors import ExpressionError, LimitError, quote
from ensue.language.expr import syntax
from ensue.language.expr.functions import PREDICATES
from ensue.language.expr.syntax import Constant, Link, Node
from ensue.language.expr.tokens import KEYWORDS, Token, tokenize

T = TypeVar("T")

MAX_NESTING = 100

_NEGATABLE = ("in", "matches", "contains", "startsWith", "endsWith")
_ORDERINGS = ("<", ">", "<=", ">=")
_UNARY = {"not": 50, "!": 50, "-": 90, "+": 90}
_BINARY = {
    "|": 0,
    **dict.fromkeys(("or", "||"), 10),
    **dict.fromkeys(("and", "&&"), 15),
    **dict.fromkeys(("==", "!=", *_ORDERINGS, *_NEGATABLE), 20),
    "..": 25,
    **dict.fromkeys(("+", "-"), 30),
    **dict.fromkeys(("*", "/", "%"), 60),
    **dict.fromkeys(("**", "^"), 100),
    "??": 500,
}
_CONSTANTS = {"true": True, "false": False, "nil": None, "null": None}
_HINTS = {
    "=": "compare with ==",
    "is": "write == nil or != nil",
    "AND": "write and",
    "OR": "write or",
    "between": "write low <= value <= high",
}


def parse(source: str) -> Node:
    return _Parser(source, tokenize(source)).whole()


def parse_reference(text: str, start: int) -> tuple[Node, int]:
    """The `{{ }}` that opens at `start`, and the offset just past it."""
    tokens = tokenize(text, start + 2, embedded=True)
    return syntax.Braced(_Parser(text, tokens).whole()), tokens[-1].at + 2


def too_deep() -> LimitError:
    return LimitError(f"the expression is nested deeper than the limit of {MAX_NESTING}")


class _Parser:
    def __init__(self, source: str, tokens: list[Token]) -> None:
        self._source = source
        self._tokens = tokens
        self._position = 0
        self._depth = 0

    def whole(self) -> Node:
        if self._peek().kind == "end":
            raise self._error("the expression is empty")
        node = self._block()
        if self._peek().kind != "end":
            raise self._unexpected()
        return node

    def _peek(self, ahead: int = 0) -> Token:
        return self._tokens[min(self._position + ahead, len(self._tokens) - 1)]

    def _take(self) -> Token:
        token = self._peek()
        self._position += 1
        return token

    def _accept(self, symbol: str) -> bool:
        found = self._peek().text == symbol
        self._position += found
        return found

    def _expect(self, symbol: str) -> None:
        if not self._accept(symbol):
            raise self._unexpected(f"'{symbol}'")

    def _expect_name(self) -> Token:
        if self._peek().kind != "name":
            raise self._unexpected("a name")
        return self._take()

    def _error(self, cause: str) -> ExpressionError:
        return ExpressionError(cause).locate(self._source, self._peek().at)

    def _unexpected(self, wanted: str = "") -> ExpressionError:
        token = self._peek()
        found = "end of expression" if token.kind == "end" else quote(token.text)
        hint = _HINTS.get(token.text) or (wanted and f"expected {wanted}")
        return self._error(f"unexpected {found}; {hint}" if hint else f"unexpected {found}")

    def _block(self) -> Node:
        statements = []
        while True:
            if self._accept("let"):
                name = self._expect_name()
                self._expect("=")
                statements.append(syntax.Statement(syntax.Name(name.text, name.at), self._expression()))
                self._expect(";")
                continue
            node = self._expression()
            if not self._accept(";") or self._peek().kind == "end":
                return syntax.Block(statements, node) if statements else node
            statements.append(syntax.Statement(None, node))

    def _expression(self, precedence: int = 0) -> Node:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise too_deep().locate(self._source, self._peek().at)
        if precedence:
            node = self._operators(precedence)
        elif self._peek().text == "let":
            node = self._block()
        elif self._peek().text == "if":
            node = self._if_else()
        else:
            node = self._ternary()
        self._depth -= 1
        return node

    def _if_else(self) -> Node:
        cases = []
        while self._accept("if"):
            at = self._peek().at
            cases.append(syntax.Case(self._expression(), self._braced_block(), at))
            self._expect("else")
        return syntax.Choice(cases, self._braced_block())

    def _braced_block(self) -> Node:
        self._expect("{")
        node = self._block()
        self._expect("}")
        return node

    def _ternary(self) -> Node:
        cases = []
        node = self._operators(0)
        while self._peek().text == "?":
            at = self._take().at
            cases.append(syntax.Case(node, None if self._peek().text == ":" else self._expression(), at))
            self._expect(":")
            node = self._expression() if self._peek().text in ("if", "let") else self._operators(0)
        return syntax.Choice(cases, node) if cases else node

    def _operators(self, precedence: int) -> Node:
        first = self._primary()
        links: list[Link] = []
        while True:
            negated = self._peek().text == "not" and self._peek(1).text in _NEGATABLE
            symbol, at = self._peek(negated).text, self._peek().at
            if _BINARY.get(symbol, -1) < precedence:
                return _chain(first, links)
            if links and links[-1].symbol == "??" and symbol not in ("??", "|"):
                raise self._error(f"'??' and '{symbol}' cannot be mixed; put one of them in parentheses")
            self._position += 1 + negated
            if symbol == "|":
                first, links = self._call(self._expect_name(), [_chain(first, links)]), []
                continue
            groups_right = symbol in ("**", "^")
            link = Link(symbol, self._expression(_BINARY[symbol] + (not groups_right)), at, negated)
            if symbol in _ORDERINGS and self._peek().text in _ORDERINGS:
                first, links = syntax.Between(_chain(first, links), [link, *self._further_orderings()]), []
            else:
                links.append(link)

    def _further_orderings(self) -> list[Link]:
        links = []
        while self._peek().text in _ORDERINGS:
            token = self._take()
            links.append(Link(token.text, self._expression(_BINARY[token.text] + 1), token.at))
        return links

    def _primary(self) -> Node:
        token = self._peek()
        if token.text in _UNARY:
            self._take()
            return syntax.Unary(token.text, self._expression(_UNARY[token.text]), token.at)
        # `.name` is short for `#.name`: the dot stays to be read as a member.
        base = syntax.Pointer("#", token.at) if token.text == "." else self._atom()
        steps = []
        while self._peek().text in (".", "?.", "[") and token.text not in _CONSTANTS:
            steps.append(self._step())
        return syntax.Access(base, steps, self._source[token.at : self._peek().at].strip()) if steps else base

    def _atom(self) -> Node:
        if self._opens_reference():
            self._take()
            inner = self._braced_block()
            self._expect("}")
            return syntax.Braced(inner)
        token = self._take()
        match token.kind, token.text:
            case "string", _ if "{{" in token.value:
                return syntax.Text(token.value, token.at)
            case "number" | "string" | "bytes", _:
                return Constant(token.value)
            case "pointer", name:
                return syntax.Pointer(name, token.at)
            case "name", name if name in _CONSTANTS:
                return Constant(_CONSTANTS[name])
            case "name", name:
                return self._call(token, []) if self._peek().text == "(" else syntax.Name(name, token.at)
            case _, "::":
                return self._call(self._expect_name(), [], qualified=True)
            case _, "(":
                node = self._block()
                self._expect(")")
                return node
            case _, "[":
                return syntax.ListOf(self._separated("]", lambda _: self._expression()))
            case _, "{":
                return syntax.ObjectOf(self._separated("}", lambda _: self._pair()), token.at)
        self._position -= 1
        if token.text in _NEGATABLE and self._peek(1).text == "(":
            raise self._error(f"'{token.text}' is an operator; write: a {token.text} b")
        raise self._unexpected("a value")

    def _opens_reference(self) -> bool:
        """Whether `{{` comes next, other than as a predicate's brace around an object or another reference."""
        first, second = self._peek(), self._peek(1)
        if first.text != "{" or second.text != "{" or second.at != first.at + 1:
            return False
        third = self._peek(2)
        return not (third.text == "}" or self._peek(3).text == ":" or (third.text == "{" and third.at == second.at + 1))

    def _separated(self, closer: str, read: Callable[[int], T]) -> list[T]:
        items: list[T] = []
        while not self._accept(closer):
            items.append(read(len(items)))
            if not self._accept(",") and self._peek().text != closer:
                raise self._unexpected(f"',' or '{closer}'")
        return items

    def _pair(self) -> tuple[Node, Node]:
        token = self._peek()
        key: Node
        if token.text == "(":
            key = self._expression()
        elif token.kind in ("name", "number", "string"):
            key = Constant(self._take().value if token.kind == "string" else self._take().text)
        else:
            raise self._unexpected("a key")
        self._expect(":")
        return key, self._expression()

    def _call(self, name: Token, piped: list[Node], *, qualified: bool = False) -> Node:
        def argument(position: int) -> Node:
            is_predicate = name.text in PREDICATES and position + len(piped) == 1
            if is_predicate and self._peek().text == "{" and not self._opens_reference():
                if self._peek(2).text == ":":
                    raise self._error("a brace here opens the predicate; put the object in parentheses: ({...})")
                return self._braced_block()
            return self._expression()

        if not self._accept("("):
            raise self._unexpected(f"a call, as in {name.text}()")
        return syntax.Call(name.text, piped + self._separated(")", argument), name.at, qualified)

    def _step(self) -> syntax.Member | syntax.Slice | syntax.Method:
        opener = self._take()
        optional = opener.text == "?."
        if opener.text == "[" or (optional and self._accept("[")):
            start = None if self._peek().text == ":" else self._expression()
            if start is not None and self._accept("]"):
                return syntax.Member(start, optional, opener.at)
            if not self._accept(":"):
                raise self._unexpected("']'")
            stop = None if self._peek().text == "]" else self._expression()
            self._expect("]")
            return syntax.Slice(start, stop, optional, opener.at)
        name = self._take() if self._peek().text in KEYWORDS else self._expect_name()
        if self._accept("("):
            return syntax.Method(name.text, self._separated(")", lambda _: self._expression()), optional, name.at)
        return syntax.Member(Constant(name.text), optional, name.at)


def _chain(first: Node, links: list[Link]) -> Node:
    return syntax.Chain(first, links) if links else first
