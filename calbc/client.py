"""A client of the REST API, for the commands that talk to a server. Every request is safe to repeat."""

import hashlib
import io
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeVar

import httpx2
import tenacity

from harmonizer.tables import Progress

T = TypeVar("T")
_LONGEST_PAUSE = 60
_POLL_SECONDS = 1
_ONE_BYTE = {"Range": "bytes=0-0"}


class Failure(Exception):
    """The server refused, or cannot be reached. `code` is the server's, if it gave one."""

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code


class _Passing(Failure):
    """Trying again may help."""


class _Watched(io.FileIO):
    def __init__(self, path: Path, progress: Progress) -> None:
        super().__init__(path)
        self._size, self._progress = path.stat().st_size, progress

    def read(self, size: int | None = -1, /) -> bytes:
        self._progress(self.tell(), self._size)
        return super().read(size)


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Client:
    """It builds every address itself and follows no redirect, so the token goes to one server only."""

    def __init__(self, server: str, token: str, *, retries: int, warn: Callable[[str], None]) -> None:
        if not server.startswith(("http://", "https://")):
            raise Failure("The server's address must start with https:// or http://.")
        if not (token.isascii() and token.isprintable()):
            raise Failure("That is not a token. Copy it again from your account page.")
        try:
            self._http = httpx2.Client(
                base_url=f"{server.rstrip('/').removesuffix('/api/v1')}/api/v1/",
                headers={"Authorization": f"Token {token.strip()}"} if token.strip() else {},
                # The server hashes an upload before it answers.
                timeout=httpx2.Timeout(600, connect=20),
            )
        except httpx2.InvalidURL as error:
            raise Failure(f"The server's address is amiss: {error}") from None
        self._retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_Passing),
            stop=tenacity.stop_after_attempt(retries + 1),
            wait=tenacity.wait_exponential(max=_LONGEST_PAUSE),
            before_sleep=lambda state: warn(f"{state.outcome and state.outcome.exception()} Trying again."),
            reraise=True,
        )

    def close(self) -> None:
        self._http.close()

    def _patiently(self, attempt: Callable[[], T]) -> T:
        def guarded() -> T:
            try:
                return attempt()
            except httpx2.TransportError as error:
                raise _Passing(f"The connection failed: {str(error).rstrip('.') or 'no answer'}.") from None

        return self._retrying(guarded)

    def fetch(self, path: str, **query: Any) -> httpx2.Response:
        given = {name: value for name, value in query.items() if value is not None}
        return self._patiently(lambda: _checked(self._http.get(path, params=given)))

    def get(self, path: str, **query: Any) -> Any:
        return _json(self.fetch(path, **query))

    def post(self, path: str, **body: Any) -> Any:
        return _json(self._patiently(lambda: _checked(self._http.post(path, json=body))))

    def send(
        self,
        path: str,
        *,
        method: str = "POST",
        query: dict[str, Any] | None = None,
        body: Any = None,
        form: dict[str, Any] | None = None,
        files: Sequence[tuple[str, Path]] = (),
    ) -> Any:
        """A JSON `body`, or a `form` with `files`."""

        def attempt() -> httpx2.Response:
            with ExitStack() as stack:
                opened = [(name, (file.name, stack.enter_context(file.open("rb")))) for name, file in files]
                return _checked(
                    self._http.request(method, path, params=query, json=body, data=form, files=opened or None)
                )

        return _json(self._patiently(attempt))

    def poll(self, path: str, is_done: Callable[[Any], bool]) -> Any:
        while not is_done(found := self.get(path)):
            time.sleep(_POLL_SECONDS)
        return found

    def listed(self, path: str) -> list[Any]:
        pages = [self.get(path)]
        while pages[-1]["next"]:
            pages.append(self.get(path, page=len(pages) + 1))
        return [row for page in pages for row in page["results"]]

    def submit(self, round: str, file: Path, details: dict[str, Any], progress: Progress) -> Any:
        """Each attempt first asks whether the last one arrived, and whether this one would be taken."""
        wanted, path = details | {"sha256": sha256_of(file)}, f"rounds/{round}/submissions/"
        form = details | {"groups": ",".join(details["groups"])}

        def attempt() -> Any:
            entry, runs = (_json(_checked(self._http.get(p))) for p in (f"rounds/{round}/entry/", path))
            same = (
                run for run in runs["results"] if (run["team"], run["name"]) == (entry["team"], form["name"])
            )
            latest = next(same, None)
            is_alive = latest and latest["state"] != "failed" and not latest["withdrawn_at"]
            is_repeat = (
                latest
                and is_alive
                and _comparable(wanted) == _comparable({key: latest[key] for key in wanted})
            )
            # One that was set aside is sent again, which makes it count.
            if (
                latest
                and is_repeat
                and (latest["counts"] or latest["state"] != "accepted" or entry["refusal"])
            ):
                return latest
            if entry["refusal"]:
                raise _refusal(entry["refusal"], 409)
            with _Watched(file, progress) as content:
                return _json(_checked(self._http.post(path, data=form, files={"file": (file.name, content)})))

        return self._patiently(attempt)

    def submit_to_each(self, rounds: Sequence[str], file: Path, details: dict[str, Any]) -> Any:
        if not (challenge := self.get(f"rounds/{rounds[0]}/")["challenge"]):
            raise Failure(f"The round {rounds[0]} is in no challenge, so an upload can enter no other.")
        form = {name: value for name, value in details.items() if name != "groups"} | {
            "rounds": ",".join(rounds)
        }
        return self.send(f"challenges/{challenge}/submissions/", form=form, files=[("file", file)])

    def checked_submission(self, id: int) -> Any:
        return self.poll(f"submissions/{id}/", lambda submission: submission["state"] != "pending")

    def report(self, id: int) -> Any:
        while True:
            try:
                return self.get(f"submissions/{id}/report/")
            except Failure as failure:
                if failure.code != "report-pending":
                    raise
            time.sleep(_POLL_SECONDS)

    def wait_for_file(self, path: str, format: str) -> httpx2.Response:
        """Asking for a format has it written, which for a big corpus takes longer than the retries last.

        The reply has the file's headers, and its first byte.
        """
        while True:
            reply = self._patiently(lambda: self._http.get(path, params={"as": format}, headers=_ONE_BYTE))
            if reply.status_code != 404 or _json(reply).get("code") != "file-pending":
                return _checked(reply)
            time.sleep(_POLL_SECONDS)

    def download(self, path: str, target: Path, sha256: str, size: int, progress: Progress) -> None:
        """Goes on from what an earlier try left. The target appears only once its digest is right."""
        partial = target.with_name(f"{target.name}.{sha256[:12]}.part")

        def attempt() -> None:
            partial.touch()
            if (start := partial.stat().st_size) < size:
                resuming = {"Range": f"bytes={start}-", "If-Range": f'"{sha256}"'} if start else {}
                with (
                    self._http.stream("GET", path, headers=resuming) as reply,
                    partial.open("ab" if _checked(reply).status_code == 206 else "wb") as file,
                ):
                    for chunk in reply.iter_bytes():
                        file.write(chunk)
                        progress(file.tell(), size)
            if sha256_of(partial) != sha256:
                partial.unlink()
                raise _Passing("What arrived does not have the digest that the server lists.")
            partial.replace(target)

        try:
            self._patiently(attempt)
        finally:
            if partial.exists() and not partial.stat().st_size:
                partial.unlink()


def _comparable(details: dict[str, Any]) -> dict[str, Any]:
    """The server spells groups as the round does."""
    return details | {"groups": sorted(group.casefold() for group in details["groups"])}


def _json(reply: httpx2.Response) -> Any:
    try:
        return reply.json()
    except ValueError:
        raise Failure("The answer is not that of a calbc server. Check the address.") from None


def _checked(reply: httpx2.Response) -> httpx2.Response:
    if reply.is_success:
        return reply
    if reply.is_redirect:
        raise Failure(f"The server has moved to {reply.headers.get('Location')}. Use its new address.")
    reply.read()
    is_json = reply.headers.get("Content-Type", "").startswith("application/json")
    raise _refusal(_json(reply) if is_json else {}, reply.status_code)


def _refusal(body: Any, status: int) -> Failure:
    body = body if isinstance(body, dict) else {}
    code = str(body.get("code", ""))
    message = body.get("detail") or " ".join(
        f"{name}: {' '.join(map(str, said))}" for name, said in body.items()
    )
    message = message or f"The server answered {status}."
    if status == 401:
        message += " Put a token from your account page in CALBC_TOKEN."
    return (_Passing if status >= 500 or code in ("quota-held", "file-pending") else Failure)(message, code)
