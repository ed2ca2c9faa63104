import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("assessment", "0008_earlier_rows"),
    ]

    operations = [
        migrations.CreateModel(
            name="Announcement",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("title", models.CharField(max_length=200)),
                ("text", models.TextField(blank=True, help_text="Markdown.", max_length=20000)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Challenge",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("title", models.CharField(max_length=200)),
                (
                    "slug",
                    models.SlugField(
                        help_text="The challenge's name in addresses.", max_length=80, unique=True
                    ),
                ),
                (
                    "description",
                    models.TextField(
                        blank=True, help_text="Markdown, shown at the top of the challenge's page."
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Handout",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("file_name", models.CharField(max_length=255)),
                ("sha256", models.CharField(max_length=64, verbose_name="SHA-256")),
                ("size", models.PositiveBigIntegerField()),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.RemoveConstraint(
            model_name="release",
            name="unique_published_version",
        ),
        migrations.AddField(
            model_name="corpus",
            name="files",
            field=models.JSONField(default=dict, editable=False),
        ),
        migrations.AddField(
            model_name="corpus",
            name="has_annotations",
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.AddField(
            model_name="corpus",
            name="language",
            field=models.CharField(default="en", editable=False, max_length=20),
        ),
        migrations.AddField(
            model_name="gold",
            name="takes_over",
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.AddField(
            model_name="release",
            name="is_gold",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="round",
            name="gold_standard",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="assessment.release",
            ),
        ),
        migrations.AddField(
            model_name="round",
            name="groups_from_gold",
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.AddField(
            model_name="submission",
            name="unlisted",
            field=models.CharField(blank=True, editable=False, max_length=10),
        ),
        migrations.AddField(
            model_name="corpus", name="is_exact", field=models.BooleanField(default=False, editable=False)
        ),
        migrations.AlterField(
            model_name="corpus", name="is_exact", field=models.BooleanField(default=True, editable=False)
        ),
        # Stored rounds go on reading a discontinuous mention as one stretch.
        migrations.AddField(
            model_name="round",
            name="keep_parts",
            field=models.BooleanField(
                default=False,
                help_text="Otherwise such a mention is read as the whole stretch from its first part to its last.",
                verbose_name="keep the parts of discontinuous mentions",
            ),
        ),
        migrations.AlterField(
            model_name="round",
            name="keep_parts",
            field=models.BooleanField(
                default=True,
                help_text="Otherwise such a mention is read as the whole stretch from its first part to its last.",
                verbose_name="keep the parts of discontinuous mentions",
            ),
        ),
        migrations.AddField(
            model_name="round",
            name="language",
            field=models.CharField(
                default="en", help_text="It picks the stop words and the sentence splitter.", max_length=20
            ),
        ),
        migrations.AddField(
            model_name="round",
            name="more_metrics",
            field=models.CharField(
                blank=True,
                help_text="Further columns of the leaderboard, such as overlap concept.",
                max_length=1000,
            ),
        ),
        migrations.AddField(
            model_name="round",
            name="phase",
            field=models.CharField(
                blank=True, help_text="Its phase in the challenge, such as Test.", max_length=100
            ),
        ),
        migrations.AddField(
            model_name="round",
            name="rank_against",
            field=models.CharField(
                choices=[
                    ("silver", "A silver standard"),
                    ("gold", "Gold"),
                    ("both", "Gold, with a second leaderboard against the silver standard"),
                ],
                default="silver",
                help_text="Gold is the round's test gold. Teams see scores alone, unless you hand that gold out.",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="round",
            name="track",
            field=models.CharField(
                blank=True, help_text="Its track in the challenge, such as Entities.", max_length=100
            ),
        ),
        migrations.AddField(
            model_name="round",
            name="valid_ids",
            field=models.CharField(blank=True, editable=False, max_length=64),
        ),
        migrations.AddField(
            model_name="standing",
            name="is_worse",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="standing",
            name="others",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="standing",
            name="tested_against",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="assessment.submission",
            ),
        ),
        migrations.AlterField(
            model_name="gold",
            name="role",
            field=models.CharField(
                choices=[
                    ("train", "Training: stacked and Totum learn from it"),
                    ("test", "Test: it ranks the runs, or measures silver standards"),
                ],
                default="train",
                max_length=5,
            ),
        ),
        migrations.AlterField(
            model_name="job",
            name="kind",
            field=models.CharField(
                choices=[
                    ("corpus", "Load a corpus"),
                    ("gold", "Load gold"),
                    ("validate", "Validate a submission"),
                    ("train", "Learn a method's weights or model"),
                    ("build", "Build a silver standard"),
                    ("score", "Score a submission"),
                    ("edit", "Apply corrections to a silver standard"),
                    ("editions", "Write a release's downloads"),
                    ("archive", "Write a round's archive"),
                    ("analyse", "Analyse runs"),
                    ("notice", "Send an e-mail about a report"),
                    ("announce", "Mail an announcement"),
                    ("rank-test", "Test the runs against the best"),
                    ("baseline", "Train and run the baseline"),
                    ("convert", "Write the corpus in another format"),
                ],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="round",
            name="description",
            field=models.TextField(blank=True, help_text="Markdown, shown at the top of the round's page."),
        ),
        migrations.AlterField(
            model_name="round",
            name="groups",
            field=models.CharField(
                blank=True,
                default="PRGE, DISO, CHED, SPE",
                help_text="The labels that count, as they are spelt. Empty: those of the first gold file.",
                max_length=4000,
            ),
        ),
        migrations.AlterField(
            model_name="round",
            name="rules",
            field=models.TextField(
                blank=True,
                help_text="Markdown. The round's page adds the deadline, the limits and the metric.",
            ),
        ),
        migrations.AlterField(
            model_name="standing",
            name="group",
            field=models.CharField(max_length=100),
        ),
        migrations.AlterField(
            model_name="user",
            name="wants_mail",
            field=models.BooleanField(
                default=True,
                verbose_name="send me announcements by e-mail, and tell me when a report is ready",
            ),
        ),
        migrations.AddConstraint(
            model_name="release",
            constraint=models.UniqueConstraint(
                condition=models.Q(("published_at__isnull", False)),
                fields=("round", "is_seed", "is_gold", "version"),
                name="unique_published_version",
            ),
        ),
        migrations.AddField(
            model_name="announcement",
            name="round",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="announcements",
                to="assessment.round",
            ),
        ),
        migrations.AddField(
            model_name="job",
            name="announcement",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="jobs",
                to="assessment.announcement",
            ),
        ),
        migrations.AddField(
            model_name="round",
            name="challenge",
            field=models.ForeignKey(
                blank=True,
                help_text="Its rounds share a page, announcements and the teams' approvals.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="rounds",
                to="assessment.challenge",
            ),
        ),
        migrations.AddField(
            model_name="handout",
            name="round",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="handouts", to="assessment.round"
            ),
        ),
        migrations.AddConstraint(
            model_name="handout",
            constraint=models.UniqueConstraint(fields=("round", "sha256"), name="one_handout_a_file"),
        ),
    ]
