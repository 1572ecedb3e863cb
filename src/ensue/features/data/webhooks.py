"""`send_webhook`."""

import base64
from functools import lru_cache
from typing import Any

from ensue.core.keyring import Keyring
from ensue.engine.context import Call
from ensue.features.data import http
from ensue.outbound.signing import sign


@lru_cache(maxsize=1024)
def workspace_secret(keyring: Keyring, workspace_id: int) -> str:
    return "whsec_" + base64.b64encode(keyring.derive("webhook signing", str(workspace_id))).decode()


async def send(call: Call) -> dict[str, Any]:
    secret = call.secrets.get("signing_secret") or workspace_secret(call.services.keyring, call.due.workspace_id)
    request = http.encode(call)
    request.headers |= sign(secret, call.key, call.started_at // 1000, request.body or b"")
    response, body = await http.exchange(call, request)
    return {"status": response.status, "body": body}
