import django.core.validators
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("assessment", "0010_resumable_uploads"),
    ]

    operations = [
        migrations.CreateModel(
            name="Question",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=64)),
                ("lot", models.PositiveSmallIntegerField()),
                ("usefulness", models.FloatField()),
                ("asked", models.JSONField()),
            ],
            options={
                "ordering": ["-usefulness", "id"],
            },
        ),
        migrations.AddField(
            model_name="release",
            name="answers",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="release",
            name="equivalents",
            field=models.CharField(blank=True, max_length=64),
        ),
        migrations.AddField(
            model_name="release",
            name="quality",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="round",
            name="equivalents",
            field=models.CharField(blank=True, editable=False, max_length=64),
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
                    ("ask", "Rank the questions for experts"),
                    ("sample", "Draw the sentences of an audit"),
                    ("estimate", "Estimate quality from an audit"),
                ],
                max_length=10,
            ),
        ),
        migrations.CreateModel(
            name="Answer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("username", models.CharField(max_length=150)),
                ("document", models.TextField()),
                ("number", models.PositiveIntegerField(db_index=True)),
                ("verdicts", models.JSONField(default=list)),
                ("is_skip", models.BooleanField(default=False)),
                ("overturns", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("undone_at", models.DateTimeField(null=True)),
                (
                    "round",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="answers",
                        to="assessment.round",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "question",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="answers",
                        to="assessment.question",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Review",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "overlap",
                    models.PositiveSmallIntegerField(
                        default=10,
                        help_text="The percentage of questions that two reviewers get, to measure how far they agree.",
                        validators=[django.core.validators.MaxValueValidator(100)],
                        verbose_name="share asked twice",
                    ),
                ),
                ("lessons", models.CharField(blank=True, max_length=64)),
                ("unranked", models.PositiveIntegerField(default=0)),
                ("history", models.JSONField(default=list)),
                ("audit_size", models.PositiveIntegerField(default=0)),
                ("corpus_sentences", models.PositiveBigIntegerField(default=0)),
                ("audit_revision", models.PositiveIntegerField(default=0)),
                (
                    "build",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="assessment.release",
                    ),
                ),
                (
                    "round",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="review",
                        to="assessment.round",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="question",
            name="review",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="questions", to="assessment.review"
            ),
        ),
        migrations.CreateModel(
            name="AuditSentence",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("place", models.PositiveIntegerField()),
                ("sentence", models.JSONField()),
                ("username", models.CharField(blank=True, max_length=150)),
                ("held_until", models.DateTimeField(null=True)),
                ("done_at", models.DateTimeField(null=True)),
                ("mentions", models.JSONField(default=list)),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "review",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sentences",
                        to="assessment.review",
                    ),
                ),
            ],
            options={
                "ordering": ["place"],
            },
        ),
        migrations.AddField(
            model_name="job",
            name="review",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="jobs",
                to="assessment.review",
            ),
        ),
        migrations.CreateModel(
            name="Reviewer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("note", models.CharField(blank=True, max_length=100)),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("expires_at", models.DateTimeField()),
                (
                    "round",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reviewers",
                        to="assessment.round",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reviewing",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Hold",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("until", models.DateTimeField()),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "question",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="holds",
                        to="assessment.question",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("question", "user"), name="one_hold_a_reviewer")
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="question",
            constraint=models.UniqueConstraint(fields=("review", "key"), name="one_question_a_span"),
        ),
        migrations.AddConstraint(
            model_name="auditsentence",
            constraint=models.UniqueConstraint(fields=("review", "place"), name="one_sentence_a_turn"),
        ),
        migrations.AddConstraint(
            model_name="reviewer",
            constraint=models.UniqueConstraint(fields=("round", "user"), name="one_reviewer_an_account"),
        ),
    ]
