"""Fills in for stored rows what the migration before this one adds."""

from typing import Any

from django.db import migrations


def link_gold_to_its_standard(apps: Any, schema_editor: Any) -> None:
    for round in apps.get_model("assessment", "Round").objects.filter(gold_standard__isnull=False):
        tests = round.gold.filter(role="test", state="accepted").order_by("-id")
        if gold := next((gold for gold in tests if gold.stored == round.gold_standard.stored), None):
            tests.filter(pk=gold.pk).update(standard=round.gold_standard)


def let_groups_follow_gold(apps: Any, schema_editor: Any) -> None:
    """Unless the log says that an organiser has edited them."""
    edits = apps.get_model("assessment", "AuditEntry").objects.filter(
        text__regex="^Changed (.*; )?groups from "
    )
    drafts = apps.get_model("assessment", "Round").objects.filter(state="draft", groups_from_gold=True)
    drafts.exclude(pk__in=edits.exclude(round=None).values("round")).update(groups_follow_gold=True)


def require_approval_for_withheld_text(apps: Any, schema_editor: Any) -> None:
    """Teams that have uploaded a run stay in."""
    entries = apps.get_model("assessment", "Entry").objects
    for round in apps.get_model("assessment", "Round").objects.filter(share_text=False, needs_approval=False):
        for team in set(round.submissions.filter(team__is_seed=False).values_list("team", flat=True)):
            entry = entries.get_or_create(round=round, team_id=team)[0]
            entries.filter(pk=entry.pk).exclude(state="declined").update(state="approved")
        round.needs_approval = True
        round.save(update_fields=["needs_approval"])


class Migration(migrations.Migration):
    dependencies = [("assessment", "0013_gold_and_secrets")]

    operations = [
        migrations.RunPython(link_gold_to_its_standard, migrations.RunPython.noop),
        migrations.RunPython(let_groups_follow_gold, migrations.RunPython.noop),
        migrations.RunPython(require_approval_for_withheld_text, migrations.RunPython.noop),
    ]
