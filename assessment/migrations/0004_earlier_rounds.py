"""Give rows from before deadlines, choices and leaderboards what those need."""

from typing import Any

from django.db import migrations
from django.db.models import Max


def fill_in(apps: Any, schema_editor: Any) -> None:
    def rows(name: str) -> Any:
        return apps.get_model("assessment", name).objects

    # Their teams were never asked, and their scripts must keep working.
    rows("Round").update(needs_consent=False)
    for corpus in rows("Corpus").filter(state="accepted"):
        rows("Corpus").filter(pk=corpus.pk).update(digest=corpus.stored["digest"])
    accepted = rows("Submission").filter(state="accepted").order_by()
    latest = accepted.values("round", "team", "name").annotate(last=Max("id")).values("last")
    rows("Submission").filter(pk__in=latest).update(counts=True)
    for release in rows("Release").filter(state="built"):
        files = {"iexml": {"sha256": release.sha256, "size": release.size}}
        rows("Edition").create(
            release=release, documents=release.round.corpus.stored["documents"], files=files
        )
        rows("Job").create(kind="editions", release=release)
        rows("Report").filter(release=release).update(shown_at=release.published_at)
    for report in rows("Report").select_related("submission").iterator():
        run = report.submission
        for score in report.scores:
            if score["match"] == "exact" and score["group"] in ("all", *run.stored["counts"]):
                rows("Standing").create(
                    report=report,
                    round_id=run.round_id,
                    release_id=report.release_id,
                    submission=run,
                    group=score["group"],
                    precision=score["precision"],
                    recall=score["recall"],
                    f1=score["f1"] or 0,
                )


class Migration(migrations.Migration):
    dependencies = [("assessment", "0003_public_challenges")]
    operations = [migrations.RunPython(fill_in, migrations.RunPython.noop)]
