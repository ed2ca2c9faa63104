"""A large run is read by all workers of the short queue."""

from datetime import timedelta

import pytest
from django.utils import timezone

from assessment.models import Job, Upload, Worker
from tests.builders import IL2, STAT5, S, iexml, tagged
from tests.server.challenge import work


@pytest.fixture
def large(start, monkeypatch):
    monkeypatch.setattr("harmonizer.pipeline.validate._SMALLEST_PART_BYTES", 100)
    return start(iexml(*[S] * 9), seeds={"seed": iexml(*[tagged(IL2, id="MESH:D1::PRGE")] * 9)})


def add_workers():
    for name, role, days in [("a", "short", 0), ("b", "short", 0), ("gone", "short", 1), ("c", "long", 0)]:
        Worker.objects.create(name=name, role=role, seen_at=timezone.now() - timedelta(days=days))


def test_two_workers_store_what_one_does_and_find_the_same_errors(large):
    run = iexml(*[tagged(IL2, STAT5, id="NCBIGene:1::PRGE|:::cell")] * 8)
    broken = run.replace("<PMID>7<", "<PMID>77<")
    whole, refused = large.submit("alpha", run), large.submit("alpha", broken)
    add_workers()
    split, also_refused = large.send("beta", run), large.send("beta", broken)
    work(split, also_refused)
    tasks = Job.objects.of_kind("validate").exclude(parent=None)
    assert [tasks.about(upload).count() for upload in (whole, split, also_refused)] == [0, 2, 2]
    assert (split.state, split.stored, split.receipt) == (Upload.State.ACCEPTED, whole.stored, whole.receipt)
    assert split.receipt["warning_counts"] == {
        "unknown-label": 16,
        "missing-documents": 1,
        "other-namespace": 1,
    }
    assert split.reports.get().scores == whole.reports.get().scores
    assert (also_refused.state, also_refused.problems) == (Upload.State.REJECTED, refused.problems)
    assert [(problem["code"], problem["line"]) for problem in refused.problems] == [("unknown-document", 8)]
