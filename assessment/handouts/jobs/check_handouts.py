"""The job that finds out which documents the files that a round hands out annotate."""

from assessment.loading import open_corpus
from assessment.models import Corpus, Handout, Job, Worker
from assessment.models.jobs import Commit, JobKind
from assessment.storage import store
from assessment.visibility.hiding import document_keys
from harmonizer.ingest.annotated_documents import annotated_documents


def _keys_of(digest: str, corpus: Corpus) -> str:
    with store.as_path(digest) as path, document_keys() as keys:
        for id, text in annotated_documents(path, open_corpus(corpus)):
            keys.add_text(id, text)
        return keys.save()


@JobKind("handouts", "Look for annotations in files to hand out", Corpus, queue=Worker.SHORT)
def check_handouts(job: Job, corpus: Corpus) -> Commit:
    unchecked = Handout.objects.filter(round=job.options["round"], round__corpus=corpus, keys_sha256="")
    found = {handout.pk: _keys_of(handout.sha256, corpus) for handout in unchecked}

    def commit() -> None:
        for pk, keys in found.items():
            unchecked.filter(pk=pk).update(keys_sha256=keys)

    return commit
