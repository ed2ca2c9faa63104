"""Pages go on answering while a bucket takes connections and never answers, or uploads are stored."""

import io
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.files.storage import storages

from assessment.storage import s3, store
from calbc import turns
from calbc.storage_url import storage_settings
from tests.server.challenge import ANY_RUN, uploaded
from tests.services import PATIENCE


@pytest.fixture
def fall_silent(settings, monkeypatch):
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "unused")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as listener:

        def switch():
            url = f"s3://calbc?endpoint=http://127.0.0.1:{listener.getsockname()[1]}&region=us-east-1"
            settings.STORAGES = settings.STORAGES | {"default": storage_settings(url)}
            return listener

        yield switch


def test_all_threads_share_one_client(fall_silent):
    fall_silent()
    storage = storages["default"]
    with ThreadPoolExecutor(4) as threads:
        assert len(set(threads.map(lambda _: storage.client, range(8)))) == 1


def test_requests_that_wait_for_it_leave_the_turns_to_others(fall_silent, monkeypatch):
    monkeypatch.setattr(turns, "TURNS", 1)
    listener, started = fall_silent(), threading.Semaphore(0)

    def application(environ, start_response):
        if environ["PATH_INFO"] == "/download":
            started.release()
            with pytest.raises(store.Unavailable):
                store.opened("0" * 64)
        return [b"answered"]

    serve = turns.taking_turns(application)
    with ThreadPoolExecutor(4) as threads:
        downloads = [threads.submit(serve, {"PATH_INFO": "/download"}, None) for _ in range(3)]
        assert all(started.acquire(timeout=PATIENCE) for _ in downloads)
        assert serve({"PATH_INFO": "/page"}, None) == [b"answered"]
        assert not any(download.done() for download in downloads)
        # Spares the test the wait for a timeout, and for more attempts.
        monkeypatch.setattr(s3, "ConnectTimeoutError", s3.BotoCoreError)
        listener.close()
        assert [download.result() for download in downloads] == [[b"answered"]] * 3


def test_uploads_that_are_being_stored_leave_the_turns_to_pages(monkeypatch):
    monkeypatch.setattr(turns, "TURNS", 1)
    storing, stored = threading.Event(), threading.Event()

    def application(environ, start_response):
        if "wsgi.input" in environ:
            environ["wsgi.input"].read(4)
            storing.set()
            stored.wait(PATIENCE)
        return [b"answered"]

    serve = turns.taking_turns(application)
    upload = {"CONTENT_TYPE": "multipart/form-data", "CONTENT_LENGTH": "4", "wsgi.input": io.BytesIO(b"file")}
    with ThreadPoolExecutor(1) as threads:
        reply = threads.submit(serve, upload, None)
        storing.wait(PATIENCE)
        serve({}, None)
        assert not reply.done()
        stored.set()


def test_an_upload_and_a_download_are_told_so_after_one_attempt(challenge, fall_silent, monkeypatch):
    monkeypatch.setattr(s3, "_SILENCE_SECONDS", 0.1)
    listener, alpha = fall_silent(), challenge.client("alpha")
    outer = store.before_waiting.set(lambda: None)
    try:
        upload = alpha.post("/api/v1/rounds/r-1/submissions/", {"file": uploaded(ANY_RUN)})
        download = alpha.get("/api/v1/rounds/r-1/corpus/")
    finally:
        store.before_waiting.reset(outer)
    assert (upload.status_code, upload.json()["code"]) == (503, "storage-unavailable")
    assert (download.status_code, download.json()["code"]) == (503, "storage-unavailable")
    listener.setblocking(False)
    listener.accept()[0].close()
    with pytest.raises(BlockingIOError):
        listener.accept()
