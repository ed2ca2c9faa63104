"""A round's life: its settings, opening, closing, and what follows."""

import re
from collections.abc import Collection
from itertools import count

from django.db import transaction
from django.utils import timezone

from assessment import heartbeat, tasks
from assessment.actions import Refused, audit, transfers
from assessment.jobs import queueing
from assessment.models import Entry, Round, Transfer, Upload, User
from harmonizer.problems import quoted

_CARRIED_OVER = (
    *(
        "description",
        "rules",
        "public",
        "share_text",
        "needs_approval",
        "needs_consent",
        "blind",
        "pseudonyms",
    ),
    *("metric", "public_documents", "time_zone", "daily_limit", "total_limit", "counted_runs", "corpus"),
    *Round.READING_RULES,
)


@transaction.atomic
def create_round(round: Round, *, by: User | None) -> Round:
    round.save()
    audit.record(by, round, f"Created the round {quoted(round.title, 200)}.")
    _catch_up(round)
    return round


@transaction.atomic
def change_settings(edited: Round, fields: Collection[str], *, by: User | None) -> Round:
    """Only the named fields, so as not to undo a step that another organiser took meanwhile."""
    round, changes = edited.locked(), []
    fixed = round.fixed_fields
    for field in Round._meta.fields:
        if field.name in fields and (old := getattr(round, field.name)) != (
            new := getattr(edited, field.name)
        ):
            if field.name in fixed:
                raise Refused(f"{quoted(str(field.verbose_name))} can no longer be changed.")
            changes.append(f"{field.name} from {quoted(str(old), 200)} to {quoted(str(new), 200)}")
            setattr(round, field.name, new)
    if changes:
        round.save()
        audit.record(by, round, f"Changed {'; '.join(changes)}.")
        _catch_up(round)
    return round


def _catch_up(round: Round) -> None:
    """Start whatever the round's present settings call for."""
    queueing.enqueue_missing_checks(round)
    queueing.enqueue_missing_scores(round)
    queueing.enqueue_missing_editions(round.corpus)
    queueing.announce_reports(round)
    tasks.dispatch()


@transaction.atomic
def open_round(round: Round, *, by: User | None) -> Round:
    """A closed round can open again for as long as its silver standard is not published."""
    round = round.locked()
    if round.state == Round.State.OPEN:
        raise Refused("The round is open already.")
    if round.releases.filter(is_seed=False, published_at__isnull=False).exists():
        raise Refused("The round has a published silver standard. Open the next round instead.")
    if round.corpus.state != Upload.State.ACCEPTED:
        raise Refused("The round's corpus is not loaded yet.")
    if (deadline := round.last_deadline) and deadline <= timezone.now():
        raise Refused("The deadline has passed. Move it, or give a team an extension, first.")
    if round.revealed_at:
        raise Refused("The round's hidden part has been released, so it cannot open again.")
    if fault := round.fault_in_settings:
        raise Refused(fault)
    round.state, round.opened_at = Round.State.OPEN, round.opened_at or timezone.now()
    round.closed_at = None
    round.save()
    audit.record(by, round, "Opened the round.")
    _catch_up(round)
    return round


@transaction.atomic
def close_round(round: Round, *, by: User | None) -> Round:
    """Uploads that have begun by now still arrive, are checked, and count."""
    round = round.locked()
    if round.state != Round.State.OPEN:
        raise Refused("The round is not open.")
    round.state, round.closed_at = Round.State.CLOSED, timezone.now()
    round.save()
    audit.record(by, round, "Closed the round.")
    return round


def keep_time() -> None:
    """The scheduler's part. Deadlines hold without it: it only changes a round's state to match."""
    for round in Round.objects.filter(state=Round.State.OPEN, deadline__lte=timezone.now()):
        with transaction.atomic():
            round = round.locked()
            deadline = round.last_deadline
            if round.state == Round.State.OPEN and deadline and deadline <= timezone.now():
                close_round(round, by=None)
    # Added in the moment in which their corpus finished loading.
    for round in Round.objects.filter(state=Round.State.DRAFT):
        with transaction.atomic():
            queueing.enqueue_missing_checks(round.locked())
    Transfer.objects.filter(heartbeat_at__lt=heartbeat.overdue_before()).delete()


@transaction.atomic
def reveal(round: Round, *, by: User | None) -> Round:
    """Hand out the hidden part of every silver standard of the corpus."""
    hiding = Round.objects.filter(corpus__digest=round.corpus.digest, public_documents__isnull=False)
    rounds = [other.locked() for other in hiding.exclude(state=Round.State.DRAFT).order_by("id")]
    if running := next((other for other in rounds if other.state == Round.State.OPEN), None):
        raise Refused(f"{quoted(running.title, 200)} is open, and is scored on the hidden part.")
    if any(transfers.transfers_in_progress(other).exists() for other in rounds):
        raise Refused("An upload that began in time is still arriving. Try again when it is there.")
    if round not in rounds:
        raise Refused("The round hides nothing.")
    for other in rounds:
        if other.revealed_at is None:
            queueing.updating(other, revealed_at=timezone.now())()
            audit.record(by, other, "Released the hidden part.")
    return round.locked()


@transaction.atomic
def open_next_round(round: Round, *, by: User | None) -> Round:
    """The same corpus, settings, gold and approvals, with the latest silver standard as the reference."""
    round = round.locked()
    if Round.objects.filter(previous=round).exists():
        raise Refused("The next round exists already.")
    reference = round.releases.filter(is_seed=False, published_at__isnull=False).first()
    if reference is None:
        raise Refused("Publish a silver standard first: it becomes the next round's reference.")
    slugs = (_numbered(round.slug, "-", step) for step in count(1))
    following = Round(
        title=_numbered(round.title, ", round ", 1),
        slug=next(slug for slug in slugs if not Round.objects.filter(slug=slug).exists()),
        previous=round,
        reference=reference,
        **{name: getattr(round, name) for name in _CARRIED_OVER},
    )
    create_round(following, by=by)
    for gold in round.gold.filter(state=Upload.State.ACCEPTED):
        gold.pk, gold.round = None, following
        gold.save(force_insert=True)
    Entry.objects.bulk_create(
        Entry(round=following, team_id=entry.team_id, state=entry.state) for entry in round.entries.all()
    )
    return open_round(following, by=by)


def _numbered(name: str, separator: str, step: int) -> str:
    """`genes-1` is followed by `genes-2`, and so is `genes`. A year, as in `ner-2027`, is no round number."""
    found = re.fullmatch(r"(.*[- ])(\d{1,2})", name)
    stem, number = (found[1], int(found[2])) if found else (name + separator, 1)
    return f"{stem[: 76 if separator == '-' else 196]}{number + step}"
