import bz2
import gzip
import tarfile
import zipfile

import pytest

import harmonizer
from harmonizer.disk import archives as bundles
from harmonizer.ingest.round_folder import run_files
from tests.builders import IL2, STAT5, S, citation, codes_of, corpus_of, places, problems_of, tagged
from tests.library.format_samples import BRAT, CORPUS, FILES, tarred, zipped

RUN = FILES["pubtator"]
ONE_FILE_A_DOCUMENT = {
    "run/2.xml.gz": gzip.compress(citation(tagged(STAT5), id="2").encode()),
    "run/1.txt": S,
    "run/1.ann": "T1\tGene 0 4\tIL-2\n",
    "run/annotation.conf": "[entities]\n",
    "run/more/3.conll": "No O\np53 B-gene\n\nhere O\n",
}


def test_a_folder_a_zip_and_a_tar_give_the_same_corpus_and_spans(folder):
    for name, content in ONE_FILE_A_DOCUMENT.items():
        folder.file(gzip.decompress(content) if name.endswith(".gz") else content, name)
    backwards = dict(reversed(ONE_FILE_A_DOCUMENT.items()))
    paths = [folder.path / "run", folder.file(zipped(ONE_FILE_A_DOCUMENT)), folder.file(tarred(backwards))]
    corpora = [harmonizer.read_corpus(path) for path in paths]
    assert len({corpus.digest for corpus in corpora}) == 1
    expected = {("1", *IL2, "PRGE"), ("2", *STAT5, "PRGE"), ("3", 3, 6, "PRGE")}
    groups = harmonizer.SemanticGroups()
    assert [places(harmonizer.read(path, corpora[0], groups=groups)) for path in paths] == [expected] * 3


def test_a_problem_names_its_file(folder):
    content = zipped({"a/1.xml": citation(S), "a/2.xml": citation("Other.", id="2")})
    (problem,) = problems_of(folder.read, content, corpus_of(S, S))
    assert (problem.code, problem.document, "a/2.xml" in problem.message) == ("text-differs", "2", True)


def test_two_runs_in_one_archive_are_not_pooled_in_silence(folder):
    _, receipt = folder.validate(zipped({"one": RUN, "two": RUN, "empty": ""}), CORPUS)
    assert receipt.warning_counts == {"pooled-files": 1, "skipped-file": 1}


@pytest.mark.parametrize(
    ("content", "code", "cause"),
    [
        (tarred({"../run": RUN}), "bad-archive", "leads out"),
        (zipped({"/run": RUN}), "bad-archive", "leads out"),
        (zipped({"..\\run": RUN}), "bad-archive", "leads out"),
        (tarred({"run": ""}, tarfile.SYMTYPE), "bad-archive", "link"),
        (tarred({"run": RUN, "./run": RUN}), "bad-archive", "twice"),
        (zipped({"run.zip": zipped({"run": RUN})}), "bad-archive", "inside an archive"),
        (zipped({"run": RUN}, zipfile.ZIP_BZIP2), "bad-archive", "Deflate"),
        (zipped({"run": RUN})[:-30], "bad-archive", "cut short"),
        (zipped({"run": RUN}, zipfile.ZIP_STORED).replace(b"25\t30", b"33\t36"), "bad-archive", "CRC"),
        (tarred({"run": RUN, "more": RUN})[:1024], "bad-archive", "end mark"),
        (zipped({"README": "Words."}), "no-documents", "None of the files"),
        (zipped({"[Content_Types].xml": "<Types/>"}), "unknown-format", "workbook"),
        (bz2.compress(RUN.encode()), "unknown-format", "packed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_archive_that_cannot_be_used(folder, content, code, cause):
    (problem,) = problems_of(folder.read, content, CORPUS)
    assert (problem.code, cause in problem.message) == (code, True)


def test_a_zip_that_expands_too_far_is_refused_before_any_file_is_read(folder):
    content = zipped({"a": "<broken", "b": bytes(65 * 2**20)})
    assert codes_of(folder.read, content, CORPUS) == ["too-large"]


@pytest.mark.parametrize("packed", [zipped, tarred])
def test_too_many_files_are_refused(folder, monkeypatch, packed):
    monkeypatch.setattr(bundles, "MAX_FILES", 2)
    assert codes_of(folder.read, packed(dict.fromkeys("abc", RUN)), CORPUS) == ["too-large"]


def test_a_brat_collection_is_one_run_in_a_folder_of_runs(folder):
    for name, content in BRAT.items():
        folder.file(content, f"alone/{name}")
        folder.file(content, f"lab/crf/{name}")
    folder.file(tarred(BRAT), "lab/rules.tar.gz")
    assert [run[:2] for run in run_files(folder.path)] == [
        ("alone", "alone"),
        ("lab", "crf"),
        ("lab", "rules"),
    ]
