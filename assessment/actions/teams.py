"""Starting and joining teams, their consent, and their entries in rounds."""

import hashlib
import secrets
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from assessment import deadlines
from assessment.actions import Refused, audit
from assessment.models import Entry, Invitation, Round, Team, User
from assessment.models.people import CONSENT
from harmonizer.problems import quoted

INVITATION_DAYS = 14


@transaction.atomic
def start_team(user: User, name: str) -> Team:
    """The forms that lead here require the consent."""
    user.team = consent(Team.objects.create(name=name), user)
    user.save(update_fields=["team"])
    return user.team


def consent(team: Team, user: User) -> Team:
    if team.consented_at is None:
        team.consent, team.consented_by, team.consented_at = CONSENT, user.username, timezone.now()
        team.save(update_fields=["consent", "consented_by", "consented_at"])
    return team


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def invite(team: Team, user: User) -> str:
    """The secret of a new invitation, which is not kept."""
    secret, expiry = secrets.token_urlsafe(24), timezone.now() + timedelta(days=INVITATION_DAYS)
    Invitation.objects.create(team=team, digest=_digest(secret), made_by=user, expires_at=expiry)
    return secret


def find_invitation(secret: str) -> Invitation | None:
    valid = Invitation.objects.filter(digest=_digest(secret), expires_at__gt=timezone.now())
    return valid.select_related("team").first()


@transaction.atomic
def join(user: User, invitation: Invitation) -> Team:
    if user.team == invitation.team:
        raise Refused("You are in this team already.")
    if user.team and user.team.submissions.exists():
        # Or one person could use two teams' slots and votes.
        raise Refused("Your team has uploaded runs, so only an organiser can move you to another.")
    if not invitation.delete()[0]:
        raise Refused("Someone used this invitation just now. Ask for another.")
    # Or they could come and go with links of their own.
    Invitation.objects.filter(made_by=user).delete()
    user.team = invitation.team
    user.save(update_fields=["team"])
    return invitation.team


@transaction.atomic
def remove_member(member: User, *, by: User | None) -> None:
    """The team keeps the runs that they uploaded."""
    audit.record(
        by, None, f"Removed {quoted(member.username, 150)} from the team {quoted(str(member.team), 80)}."
    )
    Invitation.objects.filter(made_by=member).delete()
    User.objects.filter(pk=member.pk).update(team=None)


def _entry(round: Round, team: Team) -> Entry:
    return Entry.objects.get_or_create(round=round.locked(), team=team)[0]


@transaction.atomic
def ask_to_enter(round: Round, team: Team) -> None:
    if round.state != Round.State.OPEN or not round.needs_approval:
        raise Refused("This round takes no requests to join.")
    if (entry := _entry(round, team)).state == Entry.State.NONE:
        entry.state = Entry.State.REQUESTED
        entry.save()


@transaction.atomic
def decide(round: Round, team: Team, is_approved: bool, *, by: User | None) -> None:
    """A declined team can upload no more. Its earlier runs stay as they are."""
    entry = _entry(round, team)
    entry.state = Entry.State.APPROVED if is_approved else Entry.State.DECLINED
    entry.save()
    audit.record(by, round, f"{entry.get_state_display()} the team {quoted(team.name, 80)}.")


@transaction.atomic
def extend(round: Round, team: Team, until: datetime | None, *, by: User | None) -> None:
    if until and not (round.deadline and until > round.deadline):
        raise Refused("An extension must end after the round's deadline.")
    entry, name = _entry(round, team), quoted(team.name, 80)
    entry.extension = until
    entry.save()
    if until:
        audit.record(by, round, f"Gave {name} until {deadlines.spoken(until, round.time_zone)}.")
    else:
        audit.record(by, round, f"Took back the extension of {name}.")
