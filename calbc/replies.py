"""What the client makes of a server's replies."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from httpx2 import Response

# Refusals that a later try need not meet.
_TEMPORARY = ("quota-held", "file-pending", "upload-gone", "wrong-offset")


class Failure(Exception):
    """The server refused, or cannot be reached. `code` is the server's, if it gave one."""

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code


class TemporaryFailure(Failure):
    """Trying again may help."""


def json_of(reply: "Response") -> Any:
    try:
        return reply.json()
    except ValueError:
        raise Failure("The answer is not that of a calbc server. Check the address.") from None


def require_success(reply: "Response") -> "Response":
    if reply.is_success:
        return reply
    if reply.is_redirect:
        raise Failure(f"The server has moved to {reply.headers.get('Location')}. Use its new address.")
    reply.read()
    is_json = reply.headers.get("Content-Type", "").startswith("application/json")
    raise failure_of(json_of(reply) if is_json else {}, reply.status_code)


def failure_of(body: Any, status: int) -> Failure:
    body = body if isinstance(body, dict) else {}
    code = str(body.get("code", ""))
    message = body.get("detail") or " ".join(
        f"{name}: {' '.join(map(str, errors))}" for name, errors in body.items()
    )
    message = message or f"The server answered {status}."
    if status == 401:
        message += " Put a token from your account page in CALBC_TOKEN."
    return (TemporaryFailure if status >= 500 or code in _TEMPORARY else Failure)(message, code)
