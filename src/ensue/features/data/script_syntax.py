"""What can be told of a script without running it. The sandbox is not loaded for this."""

import ast
from functools import lru_cache

MAX_CODE = 100_000
_HOW_TO_ANSWER = "give results by setting `outputs`, as in outputs = {'total': 1}"


@lru_cache(maxsize=256)
def check_code(code: str) -> None:
    if len(code) > MAX_CODE:
        raise ValueError(f"the script is longer than the limit of {MAX_CODE:,} characters")
    try:
        statements = ast.parse(code).body
    except SyntaxError as error:
        raise ValueError(f"line {error.lineno or 1} of the script: {error.msg}") from None
    except (RecursionError, MemoryError):
        raise ValueError("the script is nested too deeply") from None
    # Other products take a script's result in these ways, and here it would be lost without a word.
    match statements[-1:]:
        case [ast.Expr(ast.Name("outputs"))]:
            pass
        case [ast.Expr(ast.Dict() | ast.Name()) as last]:
            raise ValueError(f"line {last.lineno} of the script has no effect; {_HOW_TO_ANSWER}")
    pending: list[ast.AST] = list(statements)
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Return):
            raise ValueError(f"line {node.lineno} of the script: 'return' is outside a function; {_HOW_TO_ANSWER}")
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.expr):
            pending += ast.iter_child_nodes(node)
