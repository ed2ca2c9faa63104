"""Whether a team may upload at a given time: approval, consent, deadline and quotas."""

from datetime import datetime, timedelta
from functools import cached_property

from django.db.models import Count, Q
from django.utils import timezone

from assessment import deadlines
from assessment.models import Entry, Reviewer, Round, Team, Upload, User
from assessment.refusals import Refused
from assessment.visibility import access, secrecy


def team_of(user: User) -> Team:
    if user.team is None:
        raise Refused(
            "Your account is in no team. Start one on the team page, or ask to be invited.", "no-team"
        )
    return user.team


class Admission:
    def __init__(self, round: Round, team: Team, at: datetime | None = None) -> None:
        self.round, self.team, self.at = round, team, at or timezone.now()
        self.entry = round.entries.filter(team=team).first() or Entry(round=round, team=team)
        self.deadline = round.deadline and max(round.deadline, self.entry.extension or round.deadline)
        zone = deadlines.zone(round.time_zone)
        today = self.at.astimezone(zone).date()
        self._day_start, self.day_end = (deadlines.start_of(today + timedelta(days), zone) for days in (0, 1))

    @cached_property
    def _used(self) -> dict[str, int]:
        today = Q(received_at__gte=self._day_start, received_at__lt=self.day_end)
        pending = Q(state=Upload.State.PENDING)
        uploads = self.round.submissions.filter(team=self.team).holding_slots()
        if self.is_late:
            # The limits start anew, so that a team that used them up can still be scored.
            uploads = uploads.filter(received_at__gte=self.round.closed_at)
        return uploads.aggregate(
            total=Count("pk"), today=Count("pk", filter=today), pending=Count("pk", filter=pending)
        )

    @property
    def left_today(self) -> int | None:
        if self.round.daily_limit is None:
            return None
        left = max(self.round.daily_limit - self._used["today"], 0)
        return left if self.left_in_all is None else min(left, self.left_in_all)

    @property
    def left_in_all(self) -> int | None:
        return self.round.total_limit and max(self.round.total_limit - self._used["total"], 0)

    @property
    def lateness(self) -> Refused | None:
        round = self.round
        if self.deadline and self.at >= self.deadline:
            when = deadlines.spoken(self.deadline, round.time_zone)
            return Refused(f"The deadline has passed: it was {when}.", "deadline-passed")
        if round.state != Round.State.OPEN and not (round.closed_at and self.at < round.closed_at):
            return Refused("This round is not open for uploads.", "round-not-open")
        return None

    @property
    def is_late(self) -> bool:
        """Whether an upload is scored beside the official leaderboard, and never counts."""
        closed_at = self.round.closed_at
        return self.round.takes_late_uploads and closed_at is not None and self.at >= closed_at

    @cached_property
    def refusal(self) -> Refused | None:
        return (self._secrecy() if self.is_late else self.lateness) or self._standing() or self._quota()

    def _secrecy(self) -> Refused | None:
        if self.round.gold_standard and secrecy.is_scored_elsewhere(self.round.gold_standard):
            message = "Late uploads are paused while another round ranks on the same gold."
            return Refused(message, "round-not-open")
        return None

    @property
    def may_ask(self) -> bool:
        """Whether asking for approval is the team's next step."""
        return (
            bool(self.refusal and self.refusal.code == "not-approved")
            and self.entry.state == Entry.State.NONE
        )

    def _standing(self) -> Refused | None:
        if self.entry.state == Entry.State.DECLINED:
            return Refused("The organisers have not admitted your team to this round.", "not-approved")
        if access.needs_approval(self.round) and not access.is_approved(self.team.pk, self.round):
            if self.entry.state == Entry.State.REQUESTED:
                return Refused("Your team is waiting for the organisers' approval.", "not-approved")
            return Refused(
                "Your team needs the organisers' approval. Ask on the round's page.", "not-approved"
            )
        if Reviewer.objects.filter(
            user__team=self.team, round__corpus__digest=self.round.corpus.digest
        ).exists():
            message = "A member of your team reviews this corpus, and so has seen answers."
            return Refused(f"{message} Ask the organisers.", "has-reviewer")
        if self.round.needs_consent and not self.team.consented_at:
            message = "Your team has not yet consented to the release of derived annotations."
            return Refused(f"{message} It can on its team page.", "no-consent")
        return None

    def _quota(self) -> Refused | None:
        if 0 not in (self.left_in_all, self.left_today):
            return None
        if self._used["pending"]:
            message = "Your team's last slot is held by an upload that is being checked."
            return Refused(f"{message} It returns if that file is rejected.", "quota-held")
        if self.left_in_all == 0:
            return Refused(f"Your team has used its {self.round.total_limit} upload(s).", "total-quota")
        when = deadlines.spoken(self.day_end, self.round.time_zone)
        return Refused(f"Your team has used today's upload(s). More come at {when}.", "daily-quota")
