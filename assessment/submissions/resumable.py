"""Uploads that can be resumed. Once one is whole, any request that takes a file can name it instead."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any
from uuid import UUID

from django.conf import settings
from django.core.files import File
from django.core.files.uploadedfile import TemporaryUploadedFile
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from assessment.common import log
from assessment.common.plans import Confirmation, require_confirmation
from assessment.models import ResumableUpload, Round, Transfer, User
from assessment.refusals import Refused
from assessment.storage import chunks, disk, store
from assessment.submissions import transfers
from assessment.submissions.admission import Admission, team_of
from assessment.submissions.pace import Meter, excusing_outages, grace, longest_break
from assessment.visibility import access
from harmonizer.core.problems import quoted

_LIFETIME = timedelta(days=1)
_UPLOADS_A_TEAM = 20
# One that has been silent for so long gives way when its team needs the room.
_IDLE = timedelta(minutes=5)
# Besides one for each megabyte. A chunk of one byte still takes a file.
_SPARE_CHUNKS = 2000


def gone() -> Refused:
    return Refused("That upload has expired or does not exist. Send the file again.", "upload-gone")


def cancelled() -> Refused:
    message = "That upload was cancelled, or a newer upload of the run has replaced it."
    return Refused(message, "upload-cancelled")


def _why_gone(upload: ResumableUpload) -> Refused:
    """For one that was there when the request began."""
    return cancelled() if ResumableUpload.objects.filter(pk=upload.pk, is_cancelled=True).exists() else gone()


def uploads_of(user: User) -> QuerySet[ResumableUpload]:
    """With the cancelled ones."""
    return ResumableUpload.objects.filter(user=user.pk or 0, expires_at__gt=timezone.now())


def awaited(user: User, rounds: Sequence[Round]) -> list[Transfer]:
    """The uploads of the user's team that can still go on and count in these rounds."""
    team, arriving = team_of(user), set(transfers.in_progress().values_list("pk", flat=True))
    found = Transfer.objects.filter(
        round__in=rounds, upload__user__team=team, upload__expires_at__gt=timezone.now()
    )
    return [
        transfer
        for transfer in found.select_related("round", "upload__user").order_by("-started_at", "upload")
        if transfer.pk in arriving or not _too_late(Admission(transfer.round, team))
    ]


def _too_late(admission: Admission) -> Refused | None:
    """None also where a closed round would score the upload beside its leaderboard."""
    return None if admission.is_late else admission.lateness


def unfinished(round: Round) -> QuerySet[Transfer]:
    """Every team's uploads that the round would wait for, and that can be cancelled."""
    arriving = transfers.transfers_in_progress(round).exclude(upload=None)
    return arriving.select_related("upload__user__team").order_by("started_at")


def create(user: User, size: int, metadata: str, rounds: Sequence[Round], began: datetime) -> ResumableUpload:
    """Refuses what the `rounds` would refuse now. From here on they wait for it."""
    if not rounds and not access.is_organiser(user):
        raise Refused("Name the rounds that the file is for.", "unknown-round")
    if any(disk.is_full(folder) for folder in store.folders()):
        raise store.Unavailable("The disk is full.")
    with transaction.atomic():
        admissions = []
        for round in sorted(rounds, key=lambda round: round.pk):
            admissions.append(admission := Admission(round.locked(), team_of(user), began))
            with transfers.refusals_naming(round, among=len(rounds)):
                if admission.refusal:
                    raise admission.refusal
        upload = ResumableUpload.objects.create(
            user=user,
            size=size,
            metadata_header=metadata,
            active_at=began,
            expires_at=_expiry(began, admissions),
        )
        for round in rounds:
            times = {"started_at": began, "heartbeat_at": began, "expected_by": began + longest_break()}
            Transfer.objects.create(round=round, upload=upload, **times)
    if not access.is_organiser(user):
        _make_room(upload, user)
    return upload


def _expiry(began: datetime, admissions: list[Admission]) -> datetime:
    """No later than the last moment at which it could count, so that no bytes are sent in vain."""
    ends = [
        admission.deadline + grace()
        for admission in admissions
        if admission.deadline and not admission.is_late
    ]
    return min([began + max(_LIFETIME, grace()), *ends])


def _make_room(new: ResumableUpload, user: User) -> None:
    """The new row is committed by now, so of two that are made at once, at least one sees the other."""
    of_team = ResumableUpload.objects.filter(
        user__team=user.team_id, user__is_staff=False, is_cancelled=False
    )
    kept = list(of_team.defer("chunks"))
    # One without a transfer has been submitted.
    spare = of_team.filter(active_at__lt=timezone.now() - _IDLE) | of_team.filter(transfers=None)
    spare_keys = set(spare.exclude(pk=new.pk).values_list("pk", flat=True))
    leaving = []
    while len(kept) > _UPLOADS_A_TEAM or sum(upload.size for upload in kept) > settings.MAX_UPLOAD_BYTES:
        oldest = next((upload for upload in reversed(kept) if upload.pk in spare_keys), None)
        if oldest is None:
            discard(new)
            raise Refused(
                "Your team has too many unfinished uploads, or too large ones. Finish or delete one first.",
                "too-many-unfinished",
            )
        kept.remove(oldest)
        leaving.append(oldest)
    for upload in leaving:
        discard(upload)


def resume(upload: ResumableUpload, user: User, at: datetime) -> Meter | None:
    """More bytes begin to arrive. While a round would take a new upload, the grace starts again.

    It is refused if every round has stopped waiting, so that no bytes are sent in vain.
    """
    if user.team is None:
        return None
    latenesses = []
    for transfer in upload.transfers.all():
        with transaction.atomic():
            admission = Admission(Round(pk=transfer.round_id).locked(), user.team, at)
            if not (admission.refusal or admission.is_late):
                renewed = {"heartbeat_at": at, "expected_by": at + longest_break()}
                Transfer.objects.filter(pk=transfer.pk, heartbeat_at__lt=at).update(**renewed)
        latenesses.append(_too_late(admission))
    # A build has begun without it.
    if not latenesses and upload.offset < upload.size and not access.is_organiser(user):
        raise _why_gone(upload)
    is_awaited = transfers.in_progress().filter(upload=upload).exists()
    if latenesses and all(latenesses) and not is_awaited and (lateness := latenesses[0]):
        raise transfers.too_slow(lateness)
    return Meter(user.team, list(upload.transfers.all()), upload.size)


def replace_metadata(upload: ResumableUpload, metadata: str) -> None:
    """A client that resumes may have other details for the run than it had at first."""
    if metadata != upload.metadata_header:
        ResumableUpload.objects.filter(pk=upload.pk).update(metadata_header=metadata)


def append(upload: ResumableUpload, source: Path) -> None:
    """Add a chunk at the offset that `upload` has. Of two requests that try so, one is refused."""
    if len(upload.chunks) >= _SPARE_CHUNKS + upload.size // 2**20:
        raise Refused("The upload has too many parts. Start again, with 1 MB or more each.", "too-many-parts")
    offset = upload.offset + source.stat().st_size
    names = [*upload.chunks, chunks.keep(upload.pk, source)]
    row, now = ResumableUpload.objects.filter(pk=upload.pk, is_cancelled=False), timezone.now()
    if not row.filter(offset=upload.offset, expires_at__gt=now).update(
        offset=offset, chunks=names, active_at=now
    ):
        chunks.remove(names[-1:])
        raise wrong_offset() if row.filter(expires_at__gt=now).exists() else _why_gone(upload)
    upload.offset, upload.chunks = offset, names


def wrong_offset() -> Refused:
    return Refused("The upload is at another offset. Ask for it, and go on from there.", "wrong-offset")


def discard(upload: ResumableUpload) -> None:
    """Of a cancelled upload only the chunks go, until it has expired."""
    with transaction.atomic():
        current = ResumableUpload.objects.select_for_update().filter(pk=upload.pk).first()
        if current is None:
            return
        if current.is_cancelled and current.expires_at > timezone.now():
            ResumableUpload.objects.filter(pk=upload.pk).update(chunks=[], offset=0)
        else:
            current.delete()
    chunks.remove(current.chunks)


def cancel(round: Round, key: UUID, *, by: User, confirmed: Confirmation = None) -> bool:
    """A team gives up its upload, and an organiser stops this round waiting for it. False if it is gone."""
    with transaction.atomic():
        found = round.locked().transfers.filter(upload=key)
        if not access.is_organiser(by):
            found = found.filter(upload__user__team=by.team_id or 0)
        upload = ResumableUpload.objects.select_for_update().filter(pk=key).first()
        if upload is None or (transfer := found.first()) is None:
            return False
        team = upload.user and upload.user.team
        if team and team == by.team:
            upload.transfers.all().delete()
        else:
            about = f"upload {quoted(str(upload), 100)} of {quoted(str(team))}"
            effect = (
                f"The unfinished {about} does not count. After its deadline, the team cannot send it again."
            )
            require_confirmation("Cancel the upload", [effect], confirmed)
            transfer.delete()
            log.record(by, round, f"Cancelled the unfinished {about}.")
        if not upload.transfers.exists():
            upload.cancel()
    if upload.is_cancelled:
        discard(upload)
    return True


def discard_expired() -> None:
    """With a delay, since a request that came just in time may still be reading the chunks."""
    ended = Q(expires_at__lt=timezone.now() - grace()) | Q(is_cancelled=True, offset__gt=0)
    for upload in ResumableUpload.objects.filter(ended):
        discard(upload)


class ResumedFile(File):  # type: ignore[type-arg]
    """The file of a finished upload.

    It is looked up and put together when a view first uses it, so that a refusal is raised in the view.
    """

    def __init__(self, user: User, address: str, name: str) -> None:
        self._user, self._address, self.name = user, address, name

    @cached_property
    def upload(self) -> ResumableUpload:
        try:
            upload = uploads_of(self._user).get(pk=UUID(self._address.strip().rstrip("/").rpartition("/")[2]))
        except (ValueError, ResumableUpload.DoesNotExist):
            raise gone() from None
        if upload.is_cancelled:
            raise cancelled()
        if upload.offset < upload.size:
            message = f"Only {upload.offset:,} of that upload's {upload.size:,} bytes have arrived."
            raise Refused(message, "upload-unfinished")
        return upload

    @cached_property
    def file(self) -> Any:  # type: ignore[override]
        upload = self.upload
        joined = TemporaryUploadedFile("resumed", None, upload.size, None)
        with excusing_outages(upload):
            is_whole = chunks.join(upload.chunks, joined) and joined.tell() == upload.size
        if not is_whole:
            joined.close()
            if not store.is_dry_run():
                discard(upload)
            raise _why_gone(upload)
        joined.seek(0)
        return joined

    @cached_property
    def size(self) -> int:
        """Forms ask for this first, so the chunks are joined before any transaction begins."""
        return int(self.file.size)

    def temporary_file_path(self) -> str:
        return str(self.file.temporary_file_path())

    def close(self) -> None:
        if "file" in vars(self):
            self.file.close()
