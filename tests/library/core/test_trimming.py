import pytest

import harmonizer
from tests.builders import iexml


@pytest.mark.parametrize(
    ("mention", "kept"),
    [
        ("the p53 of", "p53"),
        ("The  and\np53", "p53"),
        ("a kinase of the liver", "kinase of the liver"),
        ("lipoprotein a", "lipoprotein a"),
        ("a", None),
        ("of the", None),
        *(
            (name, name)
            for name in ["WAS", "NO", "As", "cyclosporin A", "A-T", "in-stent restenosis", "theory"]
        ),
    ],
)
def test_stop_words_go_from_the_edges(folder, mention, kept):
    annotations = folder.read(iexml(f'x <e id="gene">{mention}</e> y'), stop_words=harmonizer.STOP_WORDS)
    assert [span.text for span in annotations] == ([kept] if kept else [])


def test_the_list_is_a_setting(folder):
    (span,) = folder.read(iexml('<e id="gene">Über the p53 gene</e>'), stop_words={"gene", "über"})
    assert span.text == "the p53"
