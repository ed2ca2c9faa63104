"""Small Parquet files and DocBins that stand for gigabytes."""

import subprocess
import sys
import zlib

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import harmonizer
from tests.builders import codes_of, corpus_of

CORPUS = corpus_of("IL-2")
SPANS = [{"start": 0, "end": 4, "group": "PRGE"}]
MIB = 2**20
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux caps the decoder's memory.")


def one_list(values):
    return pa.ListArray.from_arrays([0, len(values)], values)


def repeated(text, times):
    return pa.DictionaryArray.from_arrays(np.zeros(times, np.int32), [text])


def structs(count):
    return pa.StructArray.from_arrays([pa.array(np.zeros(count, np.int8))], ["a"])


def parquet(folder, column):
    rows = {"document": ["1"] * len(column), "spans": [SPANS] * len(column), "other": column}
    options = {"store_schema": False, "write_statistics": False, "dictionary_pagesize_limit": 64 * MIB}
    pq.write_table(pa.table(rows), path := folder.path / "run.parquet", compression="zstd", **options)
    return path


@on_linux
@pytest.mark.parametrize(
    "column",
    [
        lambda: one_list(structs(3_000_000)),
        lambda: repeated("a" * 15 * MIB, 64),
        lambda: one_list(repeated("a" * MIB, 1000)),
        lambda: pa.array(["a" * 17 * MIB]),
    ],
    ids=["structs", "rows that share a string", "items that share a string", "one string"],
)
def test_parquet_whose_rows_take_too_much_is_refused_and_the_next_file_is_read(folder, column):
    assert codes_of(harmonizer.read, parquet(folder, column()), CORPUS) == ["too-large"]
    assert len(harmonizer.read(parquet(folder, pa.array([1])), CORPUS)) == 1


def test_parquet_with_far_more_rows_than_bytes_is_refused(folder):
    rows = {
        name: repeated(value, 10**6) for name, value in {"document": "1", "start": "0", "end": "4"}.items()
    }
    pq.write_table(pa.table(rows), path := folder.path / "run.parquet")
    assert codes_of(harmonizer.read, path, CORPUS) == ["too-large"]


def test_parquet_may_have_unused_columns_of_any_type(folder):
    vectors = pa.FixedSizeListArray.from_arrays(np.zeros(768, np.float32), 768)
    assert len(harmonizer.read(parquet(folder, vectors), CORPUS)) == 1


def test_a_decoder_that_is_killed_is_not_blamed_on_the_file(folder, monkeypatch):
    path, start = parquet(folder, pa.array([1])), subprocess.Popen
    killed = [sys.executable, "-c", "import os; os.kill(os.getpid(), 9)"]
    monkeypatch.setattr("harmonizer.formats.parquet.rows._waiting", [])
    monkeypatch.setattr(subprocess, "Popen", lambda _, **options: start(killed, **options))
    with pytest.raises(OSError, match="status -9"):
        harmonizer.read(path, CORPUS)


@pytest.fixture(scope="module")
def spacy():
    return pytest.importorskip("spacy")


def docbin(spacy, folder, docs, **replaced):
    from srsly import msgpack_dumps, msgpack_loads

    packed = zlib.decompress(spacy.tokens.DocBin(store_user_data=True, docs=docs).to_bytes())
    return folder.file(zlib.compress(msgpack_dumps(msgpack_loads(packed) | replaced)))


def doc_of(spacy, words):
    return spacy.tokens.Doc(spacy.vocab.Vocab(), words, [False] * len(words), user_data={"id": "1"})


def test_a_docbin_with_too_many_strings_is_refused(spacy, folder, monkeypatch):
    monkeypatch.setattr("harmonizer.formats.docbin.strings._MAX_STRINGS", 100)
    path = docbin(spacy, folder, [doc_of(spacy, ["IL-2"])], strings=["IL-2", *map(str, range(100))])
    assert codes_of(harmonizer.read, path, CORPUS) == ["too-large"]


def test_documents_cannot_multiply_a_long_token(spacy, folder):
    path = docbin(spacy, folder, [doc_of(spacy, ["a" * 10_000] * 1500)] * 5)
    assert "too-large" in codes_of(harmonizer.read_corpus, path)


def test_spans_cannot_multiply_a_long_list_of_concepts(spacy, folder):
    doc = doc_of(spacy, ["a"] * 1000)
    doc.ents = [spacy.tokens.Span(doc, at, at + 1, "PRGE", kb_id="X:1;" * 5000) for at in range(1000)]
    assert codes_of(harmonizer.read, docbin(spacy, folder, [doc]), CORPUS) == ["too-large"]


def test_arrays_in_user_data_are_not_built(spacy, folder):
    # The value of "pmid" says that it is an array of two thousand million items.
    path = docbin(spacy, folder, [doc_of(spacy, ["IL-2"])], user_data=[b"\x81\xa4pmid\xdd\x7f\xff\xff\xff"])
    assert codes_of(harmonizer.read, path, CORPUS) == ["bad-docbin"]
