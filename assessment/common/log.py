"""The audit log."""

from assessment.models import AuditEntry, Round, User


def record(by: User | None, round: Round | None, text: str) -> None:
    AuditEntry.objects.create(
        actor=by.username if by else "", round=round, round_slug=round.slug if round else "", text=text
    )
