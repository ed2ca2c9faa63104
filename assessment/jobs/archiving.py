"""The static archive of a finished round: what a visitor would see, as files that open without the server."""

import json
import shutil
from zipfile import ZIP_DEFLATED, ZipFile

from django.template.loader import render_to_string

from assessment import charts, exports, store
from assessment.access import Offer, public_manifest
from assessment.jobs.queueing import Commit, updating
from assessment.leaderboard import Leaderboard
from assessment.models import Release, Round


def write_archive(release: Release) -> Commit:
    round, board = release.round, Leaderboard(release.round, release)
    size = Round.objects.public_parts().get(round.corpus.digest, round.corpus.documents)
    offer = Offer(release, size, release.editions.get(documents=size), round.share_text)
    stored = {file["name"]: file["sha256"] for file in offer.files}
    if round.share_text:
        stored[f"{round.slug}-corpus.xml.gz"] = round.corpus.download_sha256
    texts = {f"results.{kind}": export.render(board) for kind, export in exports.RESULTS.items()}
    texts["manifest.json"] = json.dumps(manifest := public_manifest(release), indent=2)
    tables = [(group, list(board.rows(group))) for group in board.groups]
    context = {
        "round": round,
        "release": release,
        "offer": offer,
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
        return updating(release, archive=store.keep(folder / "archive.zip")._asdict())
