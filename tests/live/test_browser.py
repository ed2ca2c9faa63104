import gzip
import re

import pytest
from playwright.sync_api import expect, sync_playwright

from tests import needs
from tests.builders import IL2, IL2_GENE, STAT5, S, iexml, tagged
from tests.live.server import PATIENCE, serving

expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture
def new_page():
    chromium = needs.program("chromium", "chromium-browser", "google-chrome")
    errors = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])

        def open_page(url):
            page = browser.new_context(base_url=url).new_page()
            page.set_default_timeout(PATIENCE * 1000)
            page.on("pageerror", lambda error: errors.append(error))
            page.on("response", lambda reply: reply.status >= 400 and errors.append(reply.url))
            page.goto("/")
            return page

        yield open_page
    assert errors == []


def press(page, name):
    page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name)).first.click()


def sign_up(page, team):
    press(page, "Sign up to take part")
    page.get_by_label("Username").fill(team)
    page.get_by_label("Team name").fill(team)
    for field in page.locator("[type=password]").all():
        field.fill("long and unusual")
    page.get_by_role("button", name="Sign Up").click()
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


def upload(page, round, path, state):
    page.goto("/")
    press(page, round)
    page.get_by_label("File").set_input_files(path)
    press(page, "Upload for")
    expect(page.locator("h1 .state")).to_have_text(state)


def downloaded(page, link):
    with page.expect_download() as download:
        press(page, link)
    return gzip.decompress(download.value.path().read_bytes()).decode()


def test_a_whole_round_with_nothing_but_a_browser(new_page, folder):
    with serving(folder.path) as server:
        organiser = new_page(server.url)
        organiser.goto("/admin/")
        organiser.get_by_label("Username").fill("organiser")
        organiser.get_by_label("Password").fill(server.passwords["organiser"])
        organiser.get_by_role("button", name="Sign In").click()
        press(organiser, "Load a corpus")
        organiser.get_by_label("Name").fill("Abstracts")
        organiser.get_by_label("File").set_input_files(folder.file(iexml(*[S] * 8)))
        press(organiser, "Save")
        press(organiser, "Add a round on this corpus")
        organiser.get_by_label("Title").press_sequentially("Round 1")
        press(organiser, "Save")
        press(organiser, "Add gold")
        organiser.get_by_label("Name").fill("Gold")
        organiser.get_by_label("File").set_input_files(folder.file(iexml(*[tagged(IL2)] * 6)))
        press(organiser, "Save")
        expect(organiser.locator("#live h2 .state")).to_have_text("Accepted")
        press(organiser, "Back to the round")
        press(organiser, "Open the round")
        expect(organiser.locator("#live h2 .state")).to_have_text("Open")

        alpha, beta = new_page(server.url), new_page(server.url)
        sign_up(alpha, "alpha")
        sign_up(beta, "beta")
        press(alpha, "Round 1")
        corpus = downloaded(alpha, "Download the corpus")
        upload(alpha, "Round 1", folder.file(corpus.replace("STAT5", "STAT-5")), "Rejected")
        expect(alpha.locator(".problems")).to_contain_text("text-differs")
        upload(alpha, "Round 1", folder.file(corpus.replace(S, tagged(IL2, STAT5)), "a.xml.gz"), "Accepted")
        upload(beta, "Round 1", folder.file(corpus.replace(S, tagged(IL2_GENE))), "Accepted")

        expect(organiser.locator("#live")).to_contain_text("2 runs from 2 teams")
        press(organiser, "Close the round")
        press(organiser, "Build a silver standard")
        organiser.get_by_label("TotumID").check()
        organiser.get_by_role("button", name="Build").click()
        expect(organiser.locator("#live")).to_contain_text("trained on 6 gold documents")
        organiser.locator("#content-main").get_by_role("link", name="Round 1").click()
        press(organiser, "Build another silver standard")
        organiser.get_by_role("button", name="Build").click()
        expect(organiser.locator("#live")).to_contain_text("66.7")
        press(organiser, "Publish")
        press(organiser, "Open the next round")
        expect(organiser.locator("#live h2 .state")).to_have_text("Open")

        alpha.reload()
        press(alpha, "Read the report")
        cells = ["PRGE", "Exact", "8", "16", "8", "0", "8", "100.0", "50.0", "66.7"]
        expect(alpha.locator(".scores tbody tr").first.locator("th, td")).to_have_text(cells)
        press(alpha, "Releases")
        silver = downloaded(alpha, re.compile("^Download"))
        assert silver.count('teams="alpha,beta">IL-2</e>') == silver.count("<e ") == 8

        upload(beta, "Round 2", folder.file(silver), "Accepted")
        expect(beta.locator("#live")).to_contain_text("Exact F 100.0 against Round 1, silver standard 2")
