import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("assessment", "0006_names"),
    ]

    operations = [
        migrations.CreateModel(
            name="Overlap",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("public_documents", models.PositiveIntegerField()),
            ],
        ),
        migrations.RemoveConstraint(
            model_name="release",
            name="unique_release_version",
        ),
        migrations.RemoveConstraint(
            model_name="worker",
            name="one_row_a_duty",
        ),
        migrations.RenameField(
            model_name="worker",
            old_name="duty",
            new_name="role",
        ),
        migrations.AddField(
            model_name="analysis",
            name="is_file",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="analysis",
            name="options",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="corpus",
            name="keys_sha256",
            field=models.CharField(blank=True, editable=False, max_length=64),
        ),
        migrations.AddField(
            model_name="release",
            name="build",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="release",
            name="changes",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="release",
            name="corrects",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="corrections",
                to="assessment.release",
            ),
        ),
        migrations.AddField(
            model_name="release",
            name="key",
            field=models.CharField(blank=True, max_length=64),
        ),
        migrations.AlterField(
            model_name="analysis",
            name="kind",
            field=models.CharField(max_length=40),
        ),
        migrations.AlterField(
            model_name="corpus",
            name="format",
            field=models.CharField(blank=True, editable=False, max_length=1000),
        ),
        migrations.AlterField(
            model_name="gold",
            name="format",
            field=models.CharField(blank=True, editable=False, max_length=1000),
        ),
        migrations.AlterField(
            model_name="release",
            name="method",
            field=models.CharField(max_length=40),
        ),
        migrations.AlterField(
            model_name="round",
            name="metric",
            field=models.CharField(default="exact", max_length=200, verbose_name="headline metric"),
        ),
        migrations.AlterField(
            model_name="round",
            name="pseudonyms",
            field=models.BooleanField(
                default=False,
                help_text="Pages and results show a code for every team. So do the files of silver standards that are built from now on.",
            ),
        ),
        migrations.AlterField(
            model_name="submission",
            name="format",
            field=models.CharField(blank=True, editable=False, max_length=1000),
        ),
        migrations.AddConstraint(
            model_name="release",
            constraint=models.UniqueConstraint(fields=("round", "build"), name="unique_build_number"),
        ),
        migrations.AddConstraint(
            model_name="release",
            constraint=models.UniqueConstraint(
                condition=models.Q(("published_at__isnull", False)),
                fields=("round", "is_seed", "version"),
                name="unique_published_version",
            ),
        ),
        migrations.AddConstraint(
            model_name="worker",
            constraint=models.UniqueConstraint(fields=("name", "role"), name="one_row_a_role"),
        ),
        migrations.AddField(
            model_name="overlap",
            name="corpus",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="overlaps", to="assessment.corpus"
            ),
        ),
        migrations.AddField(
            model_name="overlap",
            name="round",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="overlaps", to="assessment.round"
            ),
        ),
        migrations.AddConstraint(
            model_name="overlap",
            constraint=models.UniqueConstraint(fields=("round", "corpus"), name="one_overlap_a_corpus"),
        ),
    ]
