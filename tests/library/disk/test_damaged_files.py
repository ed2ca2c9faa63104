import gzip

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import harmonizer
from tests.builders import codes_of, layer
from tests.library.format_samples import BRAT, CORPUS, EXPECTED, FILES, tarred, zipped

PIECES = [*(bytes([byte]) for byte in b'<>/&"{}[]:|,;\t\n #-.019\0\xff'), b"null", b"9" * 30, "²".encode()]


@st.composite
def damaged(draw, content):
    start = draw(st.integers(0, len(content)))
    inserted = b"".join(draw(st.lists(st.sampled_from(PIECES), max_size=3)))
    removed = draw(st.sampled_from([len(inserted), 0, 1, 5, len(content)]))
    return content[:start] + inserted + content[start + removed :]


def assert_read_or_refused(path):
    for corpus in (lambda: CORPUS, lambda: harmonizer.read_corpus(path)):
        try:
            annotations, receipt = harmonizer.validate(path, corpus(), provenance=True)
        except harmonizer.InputError as error:
            assert error.problems
            assert all(problem.advice for problem in error.problems)
        else:
            assert receipt.kept == len(list(annotations))


@pytest.mark.parametrize("format", FILES)
@settings(max_examples=60)
@given(data=st.data())
def test_a_damaged_file(folder, format, data):
    assert_read_or_refused(folder.file(data.draw(damaged(FILES[format].encode()))))


@settings(max_examples=60)
@given(st.sampled_from(sorted(BRAT)), st.data())
def test_damaged_brat(folder, name, data):
    assert_read_or_refused(folder.file(zipped(BRAT | {name: data.draw(damaged(BRAT[name].encode()))})))


@given(st.sampled_from([zipped(BRAT), tarred(BRAT)[:2560], gzip.compress(tarred(BRAT), mtime=0)]), st.data())
def test_a_damaged_archive(folder, content, data):
    assert_read_or_refused(folder.file(data.draw(damaged(content))))


@given(st.data())
def test_damaged_parquet(folder, data):
    harmonizer.write(layer(CORPUS, *EXPECTED), path := folder.path / "whole.parquet")
    assert_read_or_refused(folder.file(data.draw(damaged(path.read_bytes()))))


def test_a_parquet_footer_that_contradicts_itself_does_not_abort_the_process(folder):
    pq.write_table(pa.table({"id": ["7"], "text": ["x"]}), path := folder.path / "whole.parquet")
    # The schema now says that the last column is required, and its statistics still count nulls.
    content = path.read_bytes().replace(b"\x25\x02\x18\x04text", b"\x25\x00\x18\x04text")
    assert codes_of(folder.read, content, CORPUS) == ["bad-parquet"]


def test_parquet_that_expands_too_far_is_refused(folder, monkeypatch):
    monkeypatch.setattr("harmonizer.disk.streams.MAX_EXPANDED_BYTES", 10**5)
    spans = pa.ListArray.from_arrays([0, 10**6], pa.nulls(10**6, pa.int8()))
    pq.write_table(pa.table({"id": ["7"], "spans": spans}), path := folder.path / "small.parquet")
    assert codes_of(harmonizer.read, path, CORPUS) == ["too-large"]


@pytest.mark.parametrize(("labels", "left_out"), [(16, 16), (17, 1)])
def test_a_long_list_of_labels_is_not_paired_with_every_concept(folder, labels, left_out):
    row = f"7\t25\t30\tSTAT5\t{'|'.join(f'x{number}' for number in range(labels))}\tX:1|X:2\n"
    _, receipt = folder.validate(row, CORPUS, groups=harmonizer.SemanticGroups())
    assert receipt.left_out == {"unknown-label": left_out}
