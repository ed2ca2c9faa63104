"""A job names its rows by their ids, and its kind says of which models they are."""

from typing import Any

import django.db.models.deletion
from django.db import migrations, models

import assessment.models.jobs

# For each key that goes, the kinds of job whose subject it held.
SUBJECTS = {
    "corpus": ["corpus", "convert", "handouts"],
    "gold": ["gold", "baseline"],
    "submission": ["validate", "score", "notice"],
    "release": ["train", "build", "edit", "editions", "archive", "rank-test"],
    "analysis": ["analyse"],
    "announcement": ["announce"],
    "review": ["ask", "sample", "estimate"],
}
AGAINST_A_RELEASE = ["score", "notice"]


def from_keys(apps: Any, schema_editor: Any) -> None:
    jobs = apps.get_model("assessment", "Job").objects
    for key, kinds in SUBJECTS.items():
        fields: dict[str, Any] = {"subject_id": models.F(key)}
        if key != "corpus":
            subject = apps.get_model("assessment", key)._base_manager.filter(pk=models.OuterRef(key))
            fields["round"] = models.Subquery(subject.order_by().values("round"))
        jobs.filter(kind__in=kinds).exclude(**{key: None}).update(**fields)
    jobs.filter(kind__in=AGAINST_A_RELEASE).update(against_id=models.F("release"))
    _run_deferred_checks(schema_editor)


def to_keys(apps: Any, schema_editor: Any) -> None:
    jobs = apps.get_model("assessment", "Job").objects
    for key, kinds in SUBJECTS.items():
        jobs.filter(kind__in=kinds).update(**{key: models.F("subject_id")})
    jobs.filter(kind__in=AGAINST_A_RELEASE).update(release=models.F("against_id"))
    _run_deferred_checks(schema_editor)


def _run_deferred_checks(schema_editor: Any) -> None:
    """PostgreSQL alters no table whose keys have yet to be checked."""
    if schema_editor.connection.vendor == "postgresql":
        schema_editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [("assessment", "0016_cancelled_uploads")]

    operations = [
        migrations.AddField(
            "job", "subject_id", models.BigIntegerField(db_index=True, default=0), preserve_default=False
        ),
        migrations.AddField("job", "against_id", models.BigIntegerField(db_index=True, null=True)),
        migrations.AddField(
            "job",
            "round",
            models.ForeignKey(
                "assessment.round", django.db.models.deletion.CASCADE, null=True, related_name="jobs"
            ),
        ),
        migrations.RunPython(from_keys, to_keys),
        *(migrations.RemoveField("job", key) for key in SUBJECTS),
        migrations.RenameField("job", "shard", "number"),
        migrations.AlterField(
            "job", "kind", models.CharField(choices=assessment.models.jobs.kind_labels, max_length=50)
        ),
        migrations.AlterField(
            "job",
            "parent",
            models.ForeignKey(
                "assessment.job", django.db.models.deletion.CASCADE, null=True, related_name="tasks"
            ),
        ),
    ]
