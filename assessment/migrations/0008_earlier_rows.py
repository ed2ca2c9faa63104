"""Fills in for stored rows what the migration before this one adds."""

from typing import Any

from django.db import migrations


def link_corrections(apps: Any, schema_editor: Any) -> None:
    releases = apps.get_model("assessment", "Release").objects
    for release in releases.filter(method="edited"):
        corrected = releases.get(round=release.round_id, version=release.options["version"])
        releases.filter(pk=release.pk).update(corrects=corrected)


def unmark_unseen_reports(apps: Any, schema_editor: Any) -> None:
    """Reports against a draft's release were marked as shown, although no team could see them."""
    reports = apps.get_model("assessment", "Report").objects
    reports.filter(release__round__state="draft").update(shown_at=None)


def mark_file_analyses(apps: Any, schema_editor: Any) -> None:
    apps.get_model("assessment", "Analysis").objects.filter(kind="totum-table").update(is_file=True)


class Migration(migrations.Migration):
    dependencies = [("assessment", "0007_builds_and_plugins")]

    operations = [
        migrations.RunPython(link_corrections, migrations.RunPython.noop),
        migrations.RunPython(unmark_unseen_reports, migrations.RunPython.noop),
        migrations.RunPython(mark_file_analyses, migrations.RunPython.noop),
    ]
