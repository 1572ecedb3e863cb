"""Anthropic's Messages API on loopback. It streams scripted replies, and refuses a conversation that is malformed."""

import json
import threading
from collections import deque
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.background import InBackground

KEY, MODEL = "sk-ant-made-up-for-tests", "claude-haiku-5-5"
# In a reply, beside text and tool uses: an error event, a cut connection, a clean but early end, a pause.
OVERLOAD, DROP, END, HOLD = (object() for _ in range(4))
_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


@dataclass
class Use:
    name: str
    arguments: str


def use(tool, /, **arguments):
    return Use(tool, json.dumps(arguments))


class FakeAnthropic(InBackground, ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.replies, self.requests, self.headers = deque(), [], []
        self.released, self.hung_up = threading.Event(), threading.Event()
        self.key = KEY

    @property
    def connection(self):
        url = f"http://127.0.0.1:{self.server_port}"
        return {"kind": "anthropic", "settings": {"api_key": KEY, "model": MODEL, "base_url": url}}

    def script(self, *replies):
        """Each is a status, or a list of parts."""
        self.replies = deque(replies)
        self.released.clear()
        self.hung_up.clear()

    def results(self, request=-1):
        """What the tools answered, as that request told it."""
        return self.requests[request]["messages"][-1]["content"]

    def __exit__(self, *failure):
        self.released.set()
        super().__exit__(*failure)


def _malformed(messages):
    if messages[0]["role"] != "user" or messages[-1]["role"] != "user":
        return "the first and last messages must be the user's"
    asked = []
    for message in messages:
        content = message["content"]
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        if not blocks or any(block["type"] == "text" and not block["text"].strip() for block in blocks):
            return "text content blocks must be non-empty"
        if [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"] != asked:
            return "each tool_use needs a tool_result in the next message"
        asked = [block["id"] for block in blocks if block["type"] == "tool_use"]
    return None


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        if not self._is_admitted():
            return
        if self.path == f"/v1/models/{MODEL}":
            self._answer(200, {"type": "model", "id": MODEL, "display_name": "Claude Haiku"})
        else:
            self._refuse(404)

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(asked)
        if not self._is_admitted():
            return
        if self.path != "/v1/messages" or asked["model"] != MODEL:
            self._refuse(404)
        elif problem := _malformed(asked["messages"]) or (not self.server.replies and "nothing more is scripted"):
            self._refuse(400, problem)
        elif isinstance(reply := self.server.replies.popleft(), int):
            self._refuse(reply)
        else:
            self._reply(reply)

    def _reply(self, reply):
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("transfer-encoding", "chunked")
        self.send_header("connection", "close")
        self.end_headers()
        try:
            self._stream(reply)
            if DROP not in reply:
                self.wfile.write(b"0\r\n\r\n")
        except OSError:
            self.server.hung_up.set()

    def _stream(self, parts):
        usage = {"input_tokens": 1, "output_tokens": 1}
        empty = {"id": "msg_1", "type": "message", "role": "assistant", "model": MODEL, "content": [], "usage": usage}
        self._event("message_start", message=empty)
        index = 0
        for part in parts:
            if part is HOLD:
                while not self.server.released.wait(0.02):
                    self._event("ping")
                continue
            if part is OVERLOAD:
                self._event("error", error={"type": "overloaded_error", "message": "Overloaded"})
            if part in (OVERLOAD, DROP, END):
                return
            self._block(index, part)
            index += 1
        reason = "tool_use" if any(isinstance(part, Use) for part in parts) else "end_turn"
        self._event("message_delta", delta={"stop_reason": reason, "stop_sequence": None}, usage=usage)
        self._event("message_stop")

    def _block(self, index, part):
        if isinstance(part, Use):
            block = {"type": "tool_use", "id": f"toolu_{len(self.server.requests)}_{index}", "name": part.name}
            block, kind, field, whole = block | {"input": {}}, "input_json_delta", "partial_json", part.arguments
        else:
            block, kind, field, whole = {"type": "text", "text": ""}, "text_delta", "text", part
        self._event("content_block_start", index=index, content_block=block)
        for start in range(0, len(whole), 24):
            self._event("content_block_delta", index=index, delta={"type": kind, field: whole[start : start + 24]})
        self._event("content_block_stop", index=index)

    def _event(self, kind, **fields):
        text = f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode()
        self.wfile.write(b"%x\r\n%s\r\n" % (len(text), text))

    def _is_admitted(self):
        self.server.headers.append({name.lower(): value for name, value in self.headers.items()})
        if self.headers["authorization"] != f"Bearer {self.server.key}":
            return self._refuse(401)
        return self.headers["anthropic-version"] or self._refuse(400, "anthropic-version is required")

    def _refuse(self, status, message="Refused"):
        self._answer(status, {"type": "error", "error": {"type": _TYPES.get(status, "api_error"), "message": message}})

    def _answer(self, status, value):
        body = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.send_header("connection", "close")
        if status == 429:
            self.send_header("retry-after", "17")
        self.end_headers()
        self.wfile.write(body)
