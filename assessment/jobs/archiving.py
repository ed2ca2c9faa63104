"""The static archive of a finished round: what a visitor would see, as files that open without the server."""

import json
import shutil
from zipfile import ZIP_DEFLATED, ZipFile

from django.template.loader import render_to_string

from assessment.jobs.queueing import Commit, updating
from assessment.models import Release, Round
from assessment.policy.access import public_documents
from assessment.policy.downloads import Downloads
from assessment.policy.manifests import public_manifest
from assessment.rendering import charts, exports
from assessment.rendering.leaderboard import Leaderboard
from assessment.storage import store
from harmonizer.storage import digest_of

_SHOWN_SETTINGS = (
    *("title", "description", "rules", "deadline", "time_zone", "daily_limit", "total_limit"),
    *("counted_runs", "share_text", "pseudonyms"),
)


def _archive_key(round: Round) -> str:
    """The digest of all that an archive shows and that can still change."""
    runs = round.submissions.counting().select_related("team").defer("stored", "receipt").order_by("id")
    names = [round.public_names(run.pk, run.name, run.team) for run in runs]
    settings = [str(getattr(round, name)) for name in _SHOWN_SETTINGS]
    return digest_of([settings, names, round.gold_standard_id, public_documents(round)])


def is_archive_outdated(release: Release) -> bool:
    if "key" not in release.archive:
        # An archive of format 1 does not say what it shows, so it may have the teams' true names.
        return bool(release.archive) and release.round.pseudonyms
    return release.archive["key"] != _archive_key(release.round)


def write_archive(release: Release) -> Commit:
    round, board = release.round, Leaderboard(release.round, release.round.gold_standard or release)
    key, size = _archive_key(round), public_documents(round)
    downloads = Downloads(
        release, size, release.editions.get(documents=size), has_text=round.share_text, public=size
    )
    stored = {file["name"]: file["sha256"] for file in downloads.files}
    if round.share_text:
        stored[f"{round.slug}-corpus.xml.gz"] = round.corpus.download_sha256
    texts = {f"results.{kind}": export.render(board) for kind, export in exports.RESULTS.items()}
    texts["manifest.json"] = json.dumps(manifest := downloads.described(public_manifest(release)), indent=2)
    tables = [(group, list(board.rows(group))) for group in board.groups]
    context = {
        "round": round,
        "release": release,
        "board": board,
        "downloads": downloads,
        "manifest": manifest,
        "files": [*stored, *texts],
        "tables": [(group, rows, charts.as_data_url(board.chart(rows))) for group, rows in tables],
    }
    texts["index.html"] = render_to_string("assessment/archive.html", context)
    with store.scratch() as folder:
        with ZipFile(folder / "archive.zip", "w") as archive:
            for name, text in texts.items():
                archive.writestr(f"{round.slug}/{name}", text, ZIP_DEFLATED)
            for name, digest in stored.items():
                with (
                    store.opened(digest) as file,
                    archive.open(f"{round.slug}/{name}", "w", force_zip64=True) as member,
                ):
                    shutil.copyfileobj(file, member)
        return updating(release, archive=store.keep(folder / "archive.zip")._asdict() | {"key": key})
