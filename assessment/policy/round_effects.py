"""What a step in a round's life will do, in the words of its confirmation page."""

from collections.abc import Iterator, Mapping, Sequence

from django.utils import timezone

from assessment import deadlines
from assessment.models import Release, Round, Upload
from assessment.policy import hiding, publication
from assessment.refusals import Refused

PublicParts = Mapping[str, int]


def obstacle_to_opening(round: Round) -> Refused | None:
    if round.state == Round.State.OPEN:
        return Refused("The round is open already.", "round-open")
    if round.releases.filter(is_seed=False, published_at__isnull=False).exists():
        message = "The round has a published silver standard. Open the next round instead."
        return Refused(message, "round-finished")
    if round.corpus.state != Upload.State.ACCEPTED:
        return Refused("The round's corpus is not loaded yet.", "corpus-not-loaded")
    if _is_over(round):
        message = "The deadline has passed. Move it, or give a team an extension, first."
        return Refused(message, "deadline-passed")
    if round.revealed_at:
        message = "The round's hidden part has been released, so it cannot open again."
        return Refused(message, "hidden-part-released")
    if not round.groups.strip():
        return Refused("The round has no groups. Name them, or add gold to take them from.", "no-groups")
    if fault := round.fault_in_settings:
        return Refused(fault, "bad-settings")
    return None


def has_stale_seed_standard(round: Round) -> bool:
    reference = round.reference
    return bool(reference and reference.round == round and publication.has_other_runs(reference))


def _is_over(round: Round) -> bool:
    return (deadline := round.last_deadline) is not None and deadline <= timezone.now()


def _published_changes(before: PublicParts) -> Iterator[tuple[Round, int, int]]:
    """Each round with a published release whose public part is not what it was, with both sizes."""
    now, published = Round.objects.public_parts(), Release.objects.filter(published_at__isnull=False)
    rounds = Round.objects.opened().filter(pk__in=published.values("round")).select_related("corpus")
    for round in rounds.order_by("id"):
        old, new = (parts.get(round.corpus.digest, round.corpus.documents) for parts in (before, now))
        if old != new:
            yield round, old, new


def of_opening(round: Round, public_before: PublicParts) -> Iterator[str]:
    """For a round that has just been saved as open."""
    corpus, who = round.corpus, "Anyone" if round.public else "Anyone with an account"
    yield f"{who} can see “{round}”, and teams can upload. It cannot become a draft again, or be deleted."
    yield (
        f"This fixes its corpus of {corpus.documents:,} documents, its groups "
        f"({', '.join(round.semantic_groups.names)}) and its metric ({round.metric_label})."
    )
    yield from _of_gold(round) if round.ranks_by_gold else _of_silver(round)
    yield from gold_warnings(round)
    for handout in round.handouts.all():
        yield f"Teams can download “{handout}”."
    if has_stale_seed_standard(round):
        yield "Its reference was built from other seed runs than those that count now."
    if not round.deadline:
        yield "It has no deadline. You can set one later."
    yield from hiding.exposure_warnings(round)
    for other, _, size in _published_changes(public_before):
        if other != round:
            yield f"“{other}” has some of the hidden documents, so its releases are cut to {size:,}."
    own = round.public_documents or corpus.documents
    if (size := Round.objects.public_parts().get(corpus.digest, own)) < own:
        yield f"Another round hides some of its documents, so teams see answers for only the first {size:,}."


def _of_silver(round: Round) -> Iterator[str]:
    if round.hidden_documents:
        yield f"Runs are scored on the last {round.hidden_documents:,} documents, whose answers are hidden."
    else:
        yield "Nothing is hidden, and no part can be hidden later."
    if round.reference is None:
        yield "It has no reference, so teams get no scores until it closes."
    elif not round.hidden_documents:
        yield "A copy of the reference tops the leaderboard until the round has its own silver standard."


def _of_gold(round: Round) -> Iterator[str]:
    if (gold := round.gold_standard) is None:
        yield "It has no test gold, so teams get no scores until you add some."
    elif round.handouts.filter(sha256=gold.sha256).exists():
        yield f"Runs are ranked against “{gold.note}”, which teams can download, and get full reports."
    else:
        yield f"Runs are ranked against “{gold.note}”. It stays hidden, and teams see scores alone."
        for other in Round.objects.filter(handouts__sha256=gold.sha256).order_by("id"):
            yield f"That file is handed out in “{other}”, so it is no secret."


def gold_warnings(round: Round) -> Iterator[str]:
    for gold in round.gold.filter(state=Upload.State.ACCEPTED):
        if left_out := gold.receipt["left_out"]:
            labels = ", ".join(gold.receipt["left_out_labels"])
            reasons = ", ".join(f"{count:,} {reason}" for reason, count in left_out.items())
            yield f"Mentions of the gold “{gold}” were left out: {reasons}{f' ({labels})' if labels else ''}."


def of_handing_out(round: Round, name: str, sha256: str) -> Iterator[str]:
    """In a draft nobody gets it yet, so there it needs no question."""
    if round.state == Round.State.DRAFT:
        return
    yield f"Everyone who can read the corpus of “{round}” can download “{name}”. Copies cannot be taken back."
    for other in Round.objects.filter(gold_standard__sha256=sha256).order_by("id"):
        if other.state == Round.State.CLOSED:
            yield f"It is the gold that ranks “{other}”. Teams then see which documents were scored."
        else:
            yield f"It is the gold that ranks “{other}”, so a copy would top its leaderboard."


def of_closing(round: Round) -> Iterator[str]:
    """Closing can be undone, so it is only worth a question where teams were promised more time."""
    if (deadline := round.last_deadline) and deadline > timezone.now():
        yield f"Teams were told that they can upload until {deadlines.spoken(deadline, round.time_zone)}."
        yield "From now on they cannot. You can open the round again until you publish."


def of_revealing(rounds: Sequence[Round], public_before: PublicParts) -> Iterator[str]:
    """For rounds on one corpus that have just been saved as revealed."""
    for other, old, new in _published_changes(public_before):
        yield f"The silver standards of “{other}” download with {new:,} documents, and not {old:,} as now."
    corpus = rounds[0].corpus
    if (size := Round.objects.public_parts().get(corpus.digest, corpus.documents)) < corpus.documents:
        yield f"A round on another corpus still hides some of these, so only the first {size:,} come out."
    yield "This cannot be undone. No later round can be scored on these documents as if they were unseen."
    for round in rounds:
        yield f"“{round}” can never open again."


def reopens(old: Round, new: Round) -> bool:
    """A round that its deadline closed opens again when that deadline is moved on."""
    was_due = old.closed_at and old.deadline and old.deadline <= old.closed_at
    return bool(was_due and old.deadline != new.deadline and not obstacle_to_opening(new))


def of_settings(old: Round, new: Round) -> Iterator[str]:
    """For a round that participants have seen."""
    if old.deadline != new.deadline:
        yield from _of_deadline(old, new)
    if old.blind and not new.blind:
        yield "Teams see their scores, reports and ranks. Making it blind again does not take those back."
    if old.pseudonyms and not new.pseudonyms:
        yield "Results show the teams' true names. Turning pseudonyms on again does not take those back."
    if new.pseudonyms and not old.pseudonyms:
        for release in new.releases.filter(is_seed=False, published_at__isnull=False).order_by("id"):
            yield (
                f"The pages of {release.title.lower()} will show codes. Its files never change, so they "
                "keep the true names and still download. Build and publish it again for files with codes."
            )
    if new.share_text and not old.share_text:
        yield "The text of the corpus is handed out to people outside the round."
    if new.public and not old.public:
        yield "Visitors without an account see the round, its leaderboard and its releases."


def _of_deadline(old: Round, new: Round) -> Iterator[str]:
    is_past = new.deadline is not None and new.deadline <= timezone.now()
    if new.deadline and is_past and old.state == Round.State.OPEN:
        when = deadlines.spoken(new.deadline, new.time_zone)
        ending = "the round closes" if _is_over(new) else "only teams with an extension can upload"
        yield f"The new deadline, {when}, has passed already, so {ending} at once."
    elif reopens(old, new):
        yield "The round closed at its old deadline. It opens again now, and teams can upload."
    elif old.state == Round.State.CLOSED and not is_past:
        advice = obstacle_to_opening(new) or "To take uploads again, reopen it on its dashboard."
        yield f"The round stays closed. {advice}"
