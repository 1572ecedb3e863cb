"""The syntax tree. Runs of operators, members, statements and else-ifs are flat, so length never becomes depth."""

from typing import Any, NamedTuple


class Constant(NamedTuple):
    value: Any


class Name(NamedTuple):
    name: str
    at: int


class Pointer(NamedTuple):
    """`#`, `#index` or `#acc`."""

    name: str
    at: int


class Braced(NamedTuple):
    inner: "Node"


class Text(NamedTuple):
    """A string literal of a condition, in which references may stand."""

    text: str
    at: int


class ListOf(NamedTuple):
    items: list["Node"]


class ObjectOf(NamedTuple):
    pairs: list[tuple["Node", "Node"]]
    at: int


class Unary(NamedTuple):
    symbol: str
    operand: "Node"
    at: int


class Link(NamedTuple):
    symbol: str
    operand: "Node"
    at: int
    negated: bool = False


class Chain(NamedTuple):
    """Operators applied from left to right."""

    first: "Node"
    links: list[Link]


class Between(NamedTuple):
    """`a < b <= c`: each neighbouring pair is compared."""

    first: "Node"
    links: list[Link]


class Member(NamedTuple):
    key: "Node"
    optional: bool
    at: int


class Slice(NamedTuple):
    start: "Node | None"
    stop: "Node | None"
    optional: bool
    at: int


class Method(NamedTuple):
    name: str
    arguments: list["Node"]
    optional: bool
    at: int


class Access(NamedTuple):
    base: "Node"
    steps: list[Member | Slice | Method]
    written: str


class Call(NamedTuple):
    name: str
    arguments: list["Node"]
    at: int
    # Written as ::name(), which the data cannot shadow.
    qualified: bool


class Case(NamedTuple):
    test: "Node"
    # None in `test ?: otherwise`.
    result: "Node | None"
    at: int


class Choice(NamedTuple):
    cases: list[Case]
    otherwise: "Node"


class Statement(NamedTuple):
    variable: Name | None
    value: "Node"


class Block(NamedTuple):
    statements: list[Statement]
    result: "Node"


Node = (
    Constant
    | Name
    | Pointer
    | Braced
    | Text
    | ListOf
    | ObjectOf
    | Unary
    | Chain
    | Between
    | Access
    | Call
    | Choice
    | Block
)
