"""Ranges and conditions in the request for a stored file."""

import hashlib

import pytest

from assessment.common.downloads import download
from assessment.storage import store

pytestmark = pytest.mark.django_db
CONTENT = bytes(range(250)) * 400
ETAG = f'"{hashlib.sha256(CONTENT).hexdigest()}"'


@pytest.fixture
def ask(rf, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path

    def ask(headers, method="GET", content=CONTENT, name="silver.xml.gz"):
        with store.staged() as files:
            digest = files.put(content)
        reply = download(rf.generic(method, "/", headers=headers), digest, name)
        reply.body = reply.getvalue()
        return reply

    return ask


@pytest.mark.parametrize(
    ("wanted", "first", "last"),
    [
        ("0-0", 0, 0),
        (" 2-4", 2, 4),
        ("10-70000", 10, 70_000),
        ("99999-", 99_999, 99_999),
        ("5-100000", 5, 99_999),
        ("-7", 99_993, 99_999),
        ("-200000", 0, 99_999),
    ],
)
def test_a_range_is_sent_with_its_place(ask, wanted, first, last):
    reply = ask({"Range": f"bytes={wanted}", "If-Range": ETAG})
    assert reply.status_code == 206
    assert reply.body == CONTENT[first : last + 1]
    assert reply["Content-Range"] == f"bytes {first}-{last}/100000"
    assert reply["Content-Length"] == str(len(reply.body))


@pytest.mark.parametrize("wanted", ["100000-", "9-3", "-0", "-", "0-1,5-6", "a-b", "9" * 5000 + "-"], ids=len)
def test_a_range_that_cannot_be_sent_is_answered_with_the_size(ask, wanted):
    reply = ask({"Range": f"bytes={wanted}"})
    assert reply.status_code == 416
    assert reply["Content-Range"] == "bytes */100000"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"If-None-Match": ETAG}, 304),
        ({"If-None-Match": '"other"'}, 200),
        ({"If-Match": ETAG}, 200),
        ({"If-Unmodified-Since": "Sat, 29 Oct 1994 19:43:31 GMT"}, 200),
        ({"If-Match": '"other"'}, 412),
        ({"Range": "bytes=5-", "If-Range": '"other"'}, 200),
    ],
)
def test_a_condition_decides_whether_the_whole_file_is_sent(ask, headers, status):
    reply = ask(headers)
    assert reply.status_code == status
    assert reply.body == (CONTENT if status == 200 else b"")


def test_head_gives_the_size_and_no_content(ask):
    reply = ask({}, "HEAD")
    assert reply["Content-Length"] == "100000"
    assert reply.body == b""


def test_an_empty_file_is_sent_whatever_the_range(ask):
    assert ask({"Range": "bytes=0-"}, content=b"").status_code == 200


def test_a_name_beyond_ascii_is_encoded(ask):
    header = ask({}, name="für.xml")["Content-Disposition"]
    assert header == "attachment; filename=\"fur.xml\"; filename*=utf-8''f%C3%BCr.xml"
