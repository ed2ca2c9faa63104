"""What each download of a release says of its trimming and of the documents that it covers."""

import pytest

import harmonizer
from assessment.loading import open_corpus
from assessment.organising import actions as organising
from assessment.releases import actions as releases
from assessment.storage import store
from tests.builders import IL2, S, article_set, citation, iexml, tagged
from tests.server.challenge import work

FORMATS = ("iexml", "spans", "jsonl", "huggingface")


@pytest.mark.parametrize(("documents", "covered"), [(5, ["1", "3", "4"]), (3, ["1", "3"])])
def test_each_edition_has_the_rounds_words_and_only_the_covered_documents(start, documents, covered):
    challenge = start(iexml(*[S] * 5), public_documents=3, stop_words="the of")
    challenge.submit("a", iexml(*[tagged(IL2)] * 5))
    challenge.submit("b", article_set(*(citation(tagged(IL2), id=id) for id in "134")))
    challenge.step(organising.close_round)
    edition = challenge.publish().editions.get(documents=documents)
    for format in FORMATS:
        releases.prepare_download(edition, format)
    work(edition)
    for format in FORMATS:
        with store.as_path(edition.files[format]["sha256"]) as path:
            read = harmonizer.read(path, open_corpus(challenge.corpus))
        assert read.trimmed_words == {"the", "of"}
        assert read.documents == covered
