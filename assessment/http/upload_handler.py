"""Which files in a request reach the disk: an organiser's, and a team's while it may upload."""

from typing import Any

from django.core.files.uploadhandler import SkipFile, TemporaryFileUploadHandler

from assessment.actions import transfers

# A request this small does no harm, so its view can answer it in the usual way.
_SMALL_BYTES = 2**20


class GuardedUploadHandler(TemporaryFileUploadHandler):
    _keeps_files = True

    def handle_raw_input(self, input_data: Any, META: Any, content_length: int, *args: Any) -> None:
        """Django calls this before it reads any of the body."""
        if content_length <= _SMALL_BYTES:
            return
        if arrival := transfers.current_arrival():
            if arrival.refusal and content_length > arrival.largest_repeat + _SMALL_BYTES:
                raise arrival.refusal
        else:
            self._keeps_files = bool(self.request and self.request.user.is_staff)

    def new_file(self, *args: Any, **kwargs: Any) -> None:
        if not self._keeps_files:
            raise SkipFile
        super().new_file(*args, **kwargs)
