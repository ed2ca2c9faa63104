"""Which files in a request reach the disk: an organiser's, and a team's while it may upload.

A request can also name an upload that has arrived already, in place of a file.
"""

from functools import partial
from typing import Any, cast

from django.core.files.uploadhandler import (
    FileUploadHandler,
    SkipFile,
    StopFutureHandlers,
    TemporaryFileUploadHandler,
)
from django.utils.functional import SimpleLazyObject

from assessment.common.middleware import take_turn
from assessment.models import User
from assessment.storage import store
from assessment.submissions import transfers
from assessment.submissions.admission import team_of
from assessment.submissions.pace import Meter
from assessment.submissions.resumable import ResumedFile

# A request this small does no harm, so its view can answer it in the usual way.
_SMALL_BYTES = 2**20
_NAMES_AN_UPLOAD = "application/vnd.calbc.upload"
_LONGEST_ADDRESS = 1000


class ResumedUploadHandler(FileUploadHandler):
    _address: bytes | None = None

    def new_file(self, *args: Any, **kwargs: Any) -> None:
        super().new_file(*args, **kwargs)
        self._address = b"" if self.content_type == _NAMES_AN_UPLOAD else None
        if self._address is not None:
            raise StopFutureHandlers

    def receive_data_chunk(self, raw_data: bytes, start: int) -> bytes | None:
        if self._address is None:
            return raw_data
        self._address = (self._address + raw_data)[:_LONGEST_ADDRESS]
        return None

    def file_complete(self, file_size: int) -> Any:
        if self._address is None or self.request is None:
            return None
        # A small body may be read before its token is.
        request = self.request
        user = cast(User, SimpleLazyObject(lambda: request.user))
        return ResumedFile(user, self._address.decode(errors="replace"), self.file_name or "upload")


class GuardedUploadHandler(TemporaryFileUploadHandler):
    _keeps_files = True
    _meter: Meter | None = None
    _arrived = _length = 0

    def handle_raw_input(self, input_data: Any, META: Any, content_length: int, *args: Any) -> None:
        """Django calls this before it reads any of the body."""
        arrival, user = transfers.current_arrival.get(), cast(User, self.request and self.request.user)
        if arrival and arrival.transfers:
            self._meter = Meter(team_of(user), arrival.transfers, content_length)
            self._length = content_length
        if content_length <= _SMALL_BYTES:
            return
        if arrival:
            if arrival.refusal and content_length > arrival.largest_repeat + _SMALL_BYTES:
                raise arrival.refusal
            return
        self._keeps_files = user.is_staff
        # A dry run reads the body before its route has named a round.
        if store.is_dry_run() and user.is_authenticated and not user.is_staff:
            transfers.require_some_round(user)
            self._keeps_files = True

    def new_file(self, *args: Any, **kwargs: Any) -> None:
        if not self._keeps_files:
            raise SkipFile
        super().new_file(*args, **kwargs)

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        super().receive_data_chunk(raw_data, start)
        self._arrived += len(raw_data)
        if self._meter and self.request:
            self._meter.note(self._arrived, partial(take_turn, self.request))

    def upload_complete(self) -> None:
        if self._meter and self.request:
            take_turn(self.request)
            self._meter.record(self._length)
