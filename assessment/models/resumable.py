"""A file that is sent in chunks, so that a broken connection costs only the last of them."""

import base64
import uuid

from django.db import models

from assessment.models.people import User
from assessment.models.records import record_field
from harmonizer.ingest.round_folder import run_name


def parse_metadata(header: str) -> dict[str, str]:
    """The pairs of an `Upload-Metadata` header. Raises `ValueError`."""
    pairs = [pair.strip().partition(" ") for pair in header.split(",")] if header.strip() else []
    found = {key: base64.b64decode(value, validate=True).decode(errors="replace") for key, _, value in pairs}
    if "" in found or len(found) < len(pairs) or not (header.isascii() and header.isprintable()):
        raise ValueError("Each key must be given once, in ASCII.")
    return found


class ResumableUpload(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    # It outlives its account, so that its chunks are still removed when it expires.
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="resumable_uploads")
    # As the client sent it, since the protocol hands it back unchanged.
    metadata_header = models.TextField(blank=True)
    size = models.PositiveBigIntegerField()
    # The number of bytes that have arrived.
    offset = models.PositiveBigIntegerField(default=0)
    chunks = record_field(list[str], default=list)
    active_at = models.DateTimeField()
    expires_at = models.DateTimeField()
    # Or replaced. The row stays until it expires, or its client would take it for lost and start again.
    is_cancelled = models.BooleanField(default=False)

    class Meta:
        ordering = ["-active_at"]

    def __str__(self) -> str:
        return self.metadata.get("filename") or "upload"

    @property
    def metadata(self) -> dict[str, str]:
        return parse_metadata(self.metadata_header)

    def cancel(self) -> None:
        """The caller has locked this row, as everyone does before changing both it and its transfers."""
        self.is_cancelled = True
        self.save(update_fields=["is_cancelled"])
        self.transfers.all().delete()

    def is_for_run(self, name: str, file_name: str) -> bool:
        """By the run's name if the client has stated it, and otherwise by the file's."""
        sent = self.metadata.get("filename", "")
        if "name" in self.metadata:
            return (self.metadata["name"].strip() or run_name(sent)) == name
        return bool(sent) and (sent == file_name or run_name(sent) == name)

    @property
    def percent(self) -> int:
        return 100 * self.offset // self.size if self.size else 100
