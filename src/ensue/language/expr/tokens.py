"""Source text as tokens."""

import re
from typing import Any, Literal, NamedTuple

from ensue.language.errors import ExpressionError, LimitError, quote
from ensue.language.expr.numbers import read_decimal, too_many_digits
from ensue.language.jsoncodec import MAX_DIGITS

MAX_LENGTH = 10_000
KEYWORDS = frozenset({"not", "in", "or", "and", "matches", "contains", "startsWith", "endsWith", "let", "if", "else"})


class Token(NamedTuple):
    kind: Literal["number", "string", "bytes", "name", "pointer", "symbol", "end"]
    text: str
    at: int
    value: Any = None


_TOKEN = re.compile(
    r"""
      (?P<space>   \s+ | //[^\n]* | /\*.*?\*/ )
    | (?P<string>  [bB]? (?: "(?:[^"\\\n]|\\.)*+" | '(?:[^'\\\n]|\\.)*+' ) | `(?:[^`]|``)*+` )
    | (?P<number>  0[xXoObB]\w*
                 | (?: [0-9][0-9_]* (?:\.(?!\.)[0-9_]*)? | \.[0-9][0-9_]* ) (?:[eE][+-]?[0-9_]+)? [\w$]* )
    | (?P<name>    [\w$]+ )
    | (?P<pointer> \#\w* )
    | (?P<symbol>  \?\. | \?\? | \|\| | && | :: | \.\. | \*\* | [=!<>]= | /(?!\*) | [-+*%^<>=!?|:;,.()\[\]{}] )
    """,
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|u\{[0-9a-fA-F]{1,6}\}|U[0-9a-fA-F]{8}|[0-3][0-7]{2}|.)", re.S)
_FRACTION = re.compile(r"[0-9]*\.?[0-9]*(e[+-]?[0-9]+)?")
_NAMED_ESCAPES = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "\\": "\\"}
_INSTEAD = {"≥": ">=", "≤": "<=", "≠": "!=", "&": "&&", "“": '"', "”": '"', "‘": "'", "’": "'"}


def tokenize(source: str, start: int = 0, *, embedded: bool = False) -> list[Token]:
    """Every token and then an "end". An embedded expression ends at the `}}` that closes it."""
    tokens: list[Token] = []
    position, open_braces = start, 0
    while position < len(source):
        if embedded and not open_braces and source.startswith("}}", position):
            return [*tokens, Token("end", "}}", position)]
        found = _TOKEN.match(source, position)
        try:
            if found is None:
                raise ExpressionError(_explain_stray(source, position))
            if found.end() - start > MAX_LENGTH:
                raise LimitError(f"the expression is longer than the limit of {MAX_LENGTH:,} characters")
            if found.lastgroup != "space":
                tokens.append(_token(found))
                open_braces += (found[0] == "{") - (found[0] == "}")
            if embedded and open_braces < 0:
                raise ExpressionError("a reference must be closed with '}}'")
        except ExpressionError as error:
            raise error.locate(source, position) from None
        position = found.end()
    if embedded:
        raise ExpressionError("this '{{' is never closed with '}}'").locate(source, start - 2)
    return [*tokens, Token("end", "", position)]


def _token(found: re.Match[str]) -> Token:
    text, at = found[0], found.start()
    match found.lastgroup:
        case "number":
            return Token("number", text, at, _read_number(text))
        case "string" if text[0] in "bB":
            return Token("bytes", text, at, _read_bytes(text[1:]))
        case "string":
            return Token("string", text, at, text[1:-1].replace("``", "`") if text[0] == "`" else _unescape(text))
        case "pointer":
            return Token("pointer", text, at)
        case "name" if text not in KEYWORDS:
            return Token("name", text, at)
    return Token("symbol", text, at)


def _read_number(written: str) -> Any:
    text = written.replace("_", "").lower()
    if len(text) * (1.21 if text.startswith("0x") else 1) > MAX_DIGITS:
        raise too_many_digits()
    if text.isascii():
        if text.isdigit():
            return int(text)
        if _FRACTION.fullmatch(text):
            return read_decimal(text)
        try:
            return int(text, 0)
        except ValueError:
            pass
    raise ExpressionError(f"{quote(written)} is not a number")


def _unescape(literal: str) -> str:
    def replace(escape: re.Match[str]) -> str:
        code = escape[1]
        if len(code) == 1:
            if code != literal[0] and code not in _NAMED_ESCAPES:
                raise ExpressionError(
                    f"invalid escape \\{code}; double the backslash, or write the text in `backticks`"
                )
            return _NAMED_ESCAPES.get(code, code)
        point = int(code, 8) if code[0].isdigit() else int(code[1:].strip("{}"), 16)
        if point > 0x10FFFF:
            raise ExpressionError(f"the escape \\{code} is beyond Unicode")
        return "\ufffd" if 0xD800 <= point <= 0xDFFF else chr(point)

    return _ESCAPE.sub(replace, literal[1:-1])


def _read_bytes(literal: str) -> list[int]:
    if any(escape[0] in "uU" for escape in _ESCAPE.findall(literal)):
        raise ExpressionError("a bytes literal cannot hold a Unicode escape")
    return list(_unescape(literal.encode(errors="replace").decode("latin-1")).encode("latin-1"))


def _explain_stray(source: str, position: int) -> str:
    character = source[position]
    if character in "\"'`":
        return "this text is never closed"
    if character == "/":
        return "this comment is never closed"
    hint = f"; write {_INSTEAD[character]}" if character in _INSTEAD else ""
    return f"unexpected character {quote(character)}{hint}"
