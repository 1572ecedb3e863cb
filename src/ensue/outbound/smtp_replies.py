"""A mail server's refusal, with the point in the conversation at which it came."""

from typing import Literal

from ensue.catalog.outcomes import Fault, FaultKind

Stage = Literal["connection", "login", "sender", "recipient", "mail"]


class Refusal(Fault):
    def __init__(self, message: str, kind: FaultKind, *, status: int, stage: Stage, reply: str) -> None:
        super().__init__(message, kind, status=status)
        self.stage = stage
        self.reply = reply  # the server's own words, beginning with the code
