import pytest
from lxml import etree

import harmonizer
from harmonizer import SemanticGroups
from tests.builders import described


@pytest.fixture
def samples(real_data):
    return real_data / "samples"


def validated(path, corpus_path=None, **options):
    return harmonizer.validate(path, harmonizer.read_corpus(corpus_path or path), stop_words=(), **options)


def test_calbcs_own_iexml(samples):
    annotations, receipt = validated(samples / "iexml-calbc" / "5281.xml")
    assert [(len(span.text.split()), span.group) for span in annotations] == [
        (2, "DISO"),
        (1, "SPE"),
        (1, "PRGE"),
    ]
    assert receipt.warnings == ()


def test_annotations_align_to_their_plain_copy(samples):
    folder = samples / "iexml-fsu-prge"
    annotations, _ = validated(folder / "11888290.entities.xml", folder / "11888290.plain.xml")
    tags = etree.parse(folder / "11888290.entities.xml").iter("e")
    assert described(annotations) == [("".join(tag.itertext()), "PRGE") for tag in tags]


def test_standoff_with_wrong_offsets_and_no_groups(samples):
    path = samples / "iexml-standoff" / "walvis.xml"
    _, receipt = validated(path, groups=SemanticGroups(default="DISO"))
    assert (receipt.documents, receipt.mentions, sum(receipt.warning_counts.values())) == (400, 418, 25)
    assert validated(path)[1].kept == 0


def test_our_standoff_is_valid_in_the_mantra_schema(real_data, samples, tmp_path):
    for round in ("genes", "chemicals"):
        annotations, _ = validated(real_data / "rounds" / round / "gold-test.xml.gz")
        harmonizer.write(annotations, tmp_path / "out.xml", format="standoff")
        schema = etree.XMLSchema(file=samples / "iexml-standoff" / "MantraAnnotate.xsd")
        assert schema.validate(etree.parse(tmp_path / "out.xml")), schema.error_log


def test_whatizit(samples):
    for path in (samples / "whatizit").iterdir():
        annotations, receipt = validated(path)
        assert annotations.documents == [path.name.partition("_")[0]]
        assert {span.text for span in annotations} <= {tag.text for tag in etree.parse(path).iter("{*}mesh")}
        assert receipt.kept
        assert set(receipt.left_out) <= {"unknown-label", "no-group"}


def test_pubmed_xml_loads_as_a_corpus(samples):
    for path in [*(samples / "pubmed").iterdir(), *(samples / "iexml-calbc").iterdir()]:
        tree, (document,) = etree.parse(path), harmonizer.read_corpus(path)
        parts = ("".join(part.itertext()).strip() for part in tree.iter("ArticleTitle", "AbstractText"))
        assert document.id == tree.xpath("string(//MedlineCitation/PMID)")
        assert document.text == " ".join(filter(None, parts))


@pytest.mark.parametrize(
    ("name", "agreement", "submitted"), [("bern2", 218, 448), ("hunflair2", 359, 400), ("bent", 319, 390)]
)
def test_pubtator_as_found(samples, name, agreement, submitted):
    gold = samples / "pubtator-as-found" / "gold.txt"
    groups = SemanticGroups(["PRGE"], labels={"DNA": "OTHER", "RNA": "OTHER"})
    run, reference = (validated(path, gold, groups=groups)[0] for path in (gold.with_stem(name), gold))
    score = harmonizer.score(run, reference, stop_words=())["PRGE", "exact"]
    assert (score.reference, score.agreement, score.submitted) == (391, agreement, submitted)
