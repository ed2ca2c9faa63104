"""How any part of the app says no."""


class Refused(Exception):
    """The rules do not allow this now. The message says why, to the person who asked.

    The `code` names the reason for programs, and never changes once the API has sent it.
    """

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.code = code
