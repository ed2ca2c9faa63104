"""How the app says no."""


class Refused(Exception):
    """The rules do not allow this now. The message says why, to the person who asked.

    The `code` names the reason for programs, and never changes once the API has sent it.
    """

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.code = code


def missing_file(*, has_failed: bool) -> Refused:
    """For a file that a job writes when it is first asked for."""
    if has_failed:
        return Refused("A fault of ours stopped this file. An organiser can retry it.", "server-fault")
    return Refused("This file is being written. Ask again shortly.", "file-pending")
