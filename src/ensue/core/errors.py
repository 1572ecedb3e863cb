"""Why a service function refuses. Each door turns these into its own kind of answer."""


class Refused(Exception):
    """The request cannot be carried out as it stands, and nothing was changed."""


class Invalid(Refused):
    pass


class NotFound(Refused):
    pass


class Forbidden(Refused):
    pass


class WrongState(Refused):
    """The request is well formed, but what it names is not in a state to take it."""


class TooLarge(Refused):
    pass


class Throttled(Refused):
    def __init__(self, message: str, seconds: int) -> None:
        super().__init__(message)
        self.seconds = seconds  # until it is worth trying again
