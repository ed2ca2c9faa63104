"""The rules of a challenge. Each action is one transaction, whichever entry point calls it."""


class Refused(Exception):
    """The rules do not allow this now. The message says why, to the person who asked."""

    def __init__(self, message: str, code: str = "refused") -> None:
        super().__init__(message)
        self.code = code
