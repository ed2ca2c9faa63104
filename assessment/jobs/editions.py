"""Writing a release's downloads: whole, and for each public part of its corpus."""

from collections import defaultdict
from typing import Any

import harmonizer
from assessment import store
from assessment.formats import FORMATS, Format
from assessment.jobs.queueing import Commit, edition_sizes
from assessment.loading import open_annotations, open_corpus
from assessment.models import Edition, Release, Submission
from harmonizer.evaluation.examples import disputed, within


def write_editions(release: Release) -> Commit:
    """Only what is missing, so that a new format or public part costs no more than itself."""
    silver, voters = open_annotations(release.stored, open_corpus(release.round.corpus)), _voters(release)
    written = {
        documents: dict(files) for documents, files in release.editions.values_list("documents", "files")
    }
    written.setdefault(len(silver.corpus), {})["iexml"] = {"sha256": release.sha256, "size": release.size}
    editions: dict[int, dict[str, Any]] = {}
    for size in edition_sizes(release.round.corpus):
        part, files = within(silver, range(size)), written.get(size, {})
        if missing := {key: _written(part, format) for key, format in FORMATS.items() if key not in files}:
            editions[size] = {"files": files | missing, "voters": voters, "disputed": disputed(part, voters)}

    def commit() -> None:
        for size, fields in editions.items():
            Edition.objects.update_or_create(release=release, documents=size, defaults=fields)

    return commit


def _written(part: harmonizer.Annotations, format: Format) -> dict[str, Any]:
    with store.scratch() as folder:
        path = folder / f"release{format.suffix}"
        harmonizer.write(part, path, text=format.has_text)
        return store.keep(path)._asdict()


def _voters(release: Release) -> dict[str, list[str]]:
    voting = {(run["team"], run["name"]) for run in release.manifest["runs"]}
    uploads = Submission.objects.only("stored", "groups").in_bulk([run["submission"] for run in release.runs])
    teams = defaultdict[str, set[str]](set)
    for run in release.runs:
        for group in (
            uploads[run["submission"]].entered_groups if (run["team"], run["name"]) in voting else ()
        ):
            teams[group].add(run["team"])
    return {group: sorted(names) for group, names in teams.items()}
