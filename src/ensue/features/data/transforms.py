"""`transform` and `transform_text`."""

from typing import Any

from ensue.catalog.outcomes import Fault
from ensue.engine.context import Context
from ensue.features.data.text_operations import MAX_TEXT, OPERATIONS, check_size
from ensue.language.values import to_text


def transform(context: Context, inputs: dict[str, Any]) -> dict[str, Any]:
    return dict(inputs["outputs"])


def transform_text(context: Context, inputs: dict[str, Any]) -> dict[str, Any]:
    operation, text = inputs["operation"], to_text(inputs.get("text"))
    try:
        if len(text) > MAX_TEXT:
            raise ValueError(f"the text is longer than the limit of {MAX_TEXT:,} characters")
        outputs = OPERATIONS[operation](text, inputs)
        check_size(len(outputs["result"] or ""))
    except UnicodeDecodeError:
        raise Fault(f"{operation}: the decoded bytes are not UTF-8 text") from None
    except ValueError as error:
        raise Fault(f"{operation}: {error}") from None
    return {"matches": None, "groups": None, **outputs}
