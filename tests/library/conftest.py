from types import SimpleNamespace

import pytest

import harmonizer
from harmonizer.ingest.round_folder import run_files
from harmonizer.testing import sample_round


@pytest.fixture(scope="session")
def small():
    return sample_round()


@pytest.fixture(scope="session", params=["genes", "chemicals"])
def round(request, real_data):
    path = real_data / "rounds" / request.param
    corpus = harmonizer.read_corpus(path / "corpus.xml.gz", shard_size=100)
    runs = [harmonizer.Run(r.team, r.name, harmonizer.read(r.path, corpus)) for r in run_files(path / "runs")]
    train, test = (harmonizer.read(path / f"gold-{part}.xml.gz", corpus) for part in ("train", "test"))
    silver = harmonizer.harmonize(runs).annotations
    return SimpleNamespace(path=path, corpus=corpus, runs=runs, train=train, test=test, silver=silver)
