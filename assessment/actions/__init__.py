"""The rules of a challenge. Each action is one transaction, whichever entry point calls it.

An organiser's action takes `by`, for the audit log. None stands for the server itself or its operator.
"""


class Refused(Exception):
    """The rules do not allow this now. The message says why, to the person who asked."""

    def __init__(self, message: str, code: str = "refused") -> None:
        super().__init__(message)
        self.code = code
