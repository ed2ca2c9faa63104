import unicodedata

import pytest

import harmonizer
from harmonizer import SemanticGroups
from tests.builders import S, codes_of, corpus_of

CORPUS = corpus_of(S)


def table(*labels):
    return "\n".join(["document\tstart\tend\tgroup", *(f"1\t0\t4\t{label}" for label in labels)])


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ("prge", "PRGE"),
        ("cell_line", "CELL_LINE"),
        *((name, name) for name in ["cell-line", "SÍNTOMA", "Körperteil", "疾病", "रोग"]),
        (unicodedata.normalize("NFD", "SÍNTOMA"), "SÍNTOMA"),
    ],
)
def test_a_name_keeps_its_spelling_unless_it_is_plain(given, name):
    groups = SemanticGroups([given, given.upper()])
    assert groups.names == groups.resolve(label=given.swapcase()) == (name,)


def test_plain_names_can_keep_their_spelling_too():
    assert SemanticGroups(["Disease", "prge"], as_spelt=True).names == ("Disease", "PRGE")


@pytest.mark.parametrize("name", ["", "All", "t047", "1x", "a b", "a:b", "a/b", "=a", "<b>", "é" * 33])
def test_some_words_cannot_be_names(name):
    assert codes_of(SemanticGroups, [name]) == ["bad-setting"]


@pytest.mark.parametrize(
    ("labels", "options", "counted"),
    [
        (["Disease", "Symptom", "SYMPTOM"], {}, ["DISO", "Symptom"]),
        (["Disease", "DNA", "protein", "CHED"], {"as_spelt": True}, ["CHED", "DNA", "Disease", "protein"]),
        (["body part", "body_part", "all", "3D"], {}, ["body_part", "body_part_2", "label_3D", "label_all"]),
        (["Organ", "Drug"], {"as_spelt": True, "labels": {"organ": "Anatomy"}}, ["Anatomy", "Drug"]),
        (["", "Drug"], {"as_spelt": True, "default": "Other"}, ["Drug", "Other"]),
    ],
)
def test_a_file_gives_its_own_groups(folder, labels, options, counted):
    path = folder.file(table(*labels))
    groups = harmonizer.groups_in(path, CORPUS, **options)
    found, receipt = harmonizer.validate(path, CORPUS, groups=groups)
    assert (list(found.counts), receipt.left_out) == (counted, {})
    assert list(groups.names) == (counted if options else sorted({*counted, *SemanticGroups().names}))


def test_a_file_with_standard_labels_keeps_the_standard_settings(folder):
    assert harmonizer.groups_in(folder.file(table("gene")), CORPUS).settings == SemanticGroups().settings


@pytest.mark.parametrize("labels", [[""], [f"kind-{number}" for number in range(257)]])
def test_a_file_can_have_too_few_or_too_many_labels(folder, labels):
    path = folder.file(table(*labels))
    assert codes_of(harmonizer.groups_in, path, CORPUS, as_spelt=True) == ["bad-setting"]
