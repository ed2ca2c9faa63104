"""The pages that show one document with its spans."""

import random
from collections import Counter

import pytest
from lxml import html

from assessment.rounds import document_layout
from tests.builders import IL2, STAT5, iexml
from tests.server.challenge import run_file, table_of
from tests.server.releases.test_corrections import corrected

TEXT = " ".join(f"w{number}" for number in range(400))


def table(extents):
    return "document\tstart\tend\tgroup\n" + "".join(f"1\t{a}\t{b}\tPRGE\n" for a, b in extents)


def random_run(seed):
    """Spans of one to five words, which cross each other and the edges of parts."""
    chance, starts = random.Random(seed), [at for at, letter in enumerate(TEXT) if letter == "w"]
    firsts = chance.sample(range(len(starts) - 5), 150)
    return table((starts[first], starts[first + chance.randint(1, 5)] - 1) for first in firsts)


def parts_of(client, url):
    """From the first, by the link to the next."""
    pages = [client.get(url)]
    while links := html.fromstring(pages[-1].text).xpath("//a[text() = 'Next part']/@href"):
        pages.append(client.get(url + links[0]))
    return pages


def letters(pages):
    """Each character of the document, with the classes of its mark."""
    found = []
    for page in pages:
        for piece in html.fromstring(page.text).xpath("//p[@class = 'document']//text()"):
            found += [
                (letter, piece.getparent().get("class") if piece.is_text else "document") for letter in piece
            ]
    return found


@pytest.mark.parametrize("kind", ["verdicts", "votes"])
def test_the_parts_of_a_document_show_what_the_whole_does(start, monkeypatch, kind):
    challenge = start(iexml(TEXT), seeds={"seed": random_run(1)})
    report, client = challenge.submit("alpha", random_run(2)).reports.get(), challenge.client("alpha")
    url = (report if kind == "verdicts" else challenge.reference).get_absolute_url() + "documents/"
    whole = parts_of(client, url)
    monkeypatch.setattr(document_layout, "EXCERPT_LENGTH", 150)
    parts = parts_of(client, url)
    assert (len(whole), len(parts)) == (1, 13)
    assert letters(parts) == letters(whole)
    assert "".join(letter for letter, _ in letters(parts)) == TEXT
    rows = Counter(tuple(row) for page in parts for row in table_of(page, kind))
    assert set(rows) == set(map(tuple, table_of(whole[0], kind)))
    assert max(rows.values()) == 2, "a span that crosses an edge is listed on both sides"
    for query, part in (("?at=1000", 8), ("?part=99", 13), ("?part=x", 1)):
        assert f"Part {part} of 13" in client.get(url + query).text


def test_a_page_does_not_grow_with_its_document(start):
    def size(words, slug):
        spans = table((at, at + 4) for at in range(0, 5 * words, 5))
        challenge = start(iexml(" ".join(["gene"] * words)), seeds={"seed": spans}, slug=slug)
        report = challenge.submit("alpha", spans).reports.get()
        return len(challenge.client("alpha").get(f"{report.get_absolute_url()}documents/").content)

    assert size(40_000, "long") < 1.01 * size(4_000, "short")


def test_a_span_that_the_organisers_added_has_no_team_against_it(start):
    challenge = start(seeds={"one": run_file(STAT5), "two": run_file(STAT5)})
    release = corrected(challenge, challenge.reference, run_file(IL2, STAT5))
    page = challenge.client("organiser").get(f"{release.get_absolute_url()}documents/")
    assert [row[1:-2] for row in table_of(page, "votes")] == [["Added by the organisers"], ["one · two", ""]]
    assert [mark.text for mark in html.fromstring(page.text).xpath("//p/mark[@title][@class='added']")] == [
        "IL-2"
    ]
