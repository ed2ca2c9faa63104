"""The example package on a real server, and what is left of its work once it is uninstalled."""

import gzip
import signal

from lxml import html

from tests.live.server import serving
from tests.services import eventually

ROUND = 'title = "Plugged"\ncorpus = "Demo"\nmetric = "same-start(slack=1)"\n'
SPANS = "%span-list\nPRGE at 1-{end} in demo1\n"


def done(session, reply):
    assert reply.status_code == 202, reply.text
    eventually(lambda: session.get(reply.json()["url"]).json()["state"] != "pending")
    return session.get(reply.json()["url"]).json()


def use_each_kind(server):
    api, script = f"{server.url}/api/v1", server.script("demo-organiser")
    send = server.signed_in("demo-organiser", browser := server.script())
    listed = script.get(f"{api}/plugins/").json()["plugins"]
    own = {plugin["name"] for plugin in listed if plugin["package"] == "calbc-example"}
    assert own == {"span-list", "same-start", "leader", "lengths"}
    assert "longer_than" in script.get(f"{api}/schema/").text

    send("/organise/new/", {"form": "toml"}, files={"toml-toml": ("round.toml", ROUND)})
    page = html.fromstring(browser.get(f"{server.url}/organise/rounds/plugged/settings/").text)
    settings = dict(page.xpath("//main//form")[0].form_values())
    assert (settings["metric"], settings["slack"]) == ("same-start", "1")
    send("/organise/rounds/plugged/settings/", settings | {"slack": "2"})
    assert script.get(f"{api}/rounds/plugged/").json()["metric"] == "same-start(slack=2)"

    seed = {"form": "seed", "seed-system": "listed", "seed-format": "span-list", "seed-origin": "1"}
    send("/organise/rounds/plugged/files/", seed, files={"seed-file": ("a.spans", SPANS.format(end=5))})
    script.post(f"{api}/organise/rounds/plugged/open/").raise_for_status()
    team = server.script("demo-careful")
    upload = {"files": {"file": ("b.spans", SPANS.format(end=12))}, "data": {"format": "span-list(origin=1)"}}
    run = done(team, team.post(f"{api}/rounds/plugged/submissions/", **upload))
    eventually(lambda: not server.value("SELECT count(*) FROM @job WHERE state != 'done'"))
    script.post(f"{api}/organise/rounds/plugged/close/").raise_for_status()

    refusal = send("/organise/rounds/plugged/build/", {"method": "leader", "share": "7"}).text
    assert "less than or equal to 1" in refusal
    build = done(
        script,
        script.post(f"{api}/builds/", json={"round": "plugged", "method": "leader", "options": {"share": 1}}),
    )
    eventually(lambda: script.get(run["report_url"]).ok)
    scores = {row["match"]: row["f1"] for row in script.get(run["report_url"]).json()["scores"]}
    assert scores["same-start(slack=2)"] == 1
    download = f"{api}/releases/{build['id']}/download/?as=span-list"
    eventually(lambda: script.get(download).ok)

    asked = {"round": "plugged", "kind": "lengths", "options": {"longer_than": 5}}
    analysis = done(script, script.post(f"{api}/analyses/", json=asked))
    assert [row["long"] for row in script.get(analysis["result_url"]).json()["runs"]] == [1, 0]
    page = send("/organise/rounds/plugged/analyses/lengths/", {"longer_than": "5"})
    assert page.url.endswith(f"/analyses/{analysis['id']}/")
    assert "Long spans" in page.text
    return build["id"], analysis["id"], script.get(run["report_url"]).json()["id"]


def test_each_kind_works_in_pages_and_the_api_and_its_results_outlive_it(tmp_path, example_plugin):
    with serving(tmp_path, "--demo", stop=signal.SIGTERM, PYTHONPATH=str(example_plugin)) as server:
        release, analysis, report = use_each_kind(server)
        passwords = server.passwords
    with serving(tmp_path) as server:
        server.passwords = passwords
        server.signed_in("demo-organiser", browser := server.script())
        for page in (
            *(f"/releases/{release}/", f"/organise/releases/{release}/", f"/organise/analyses/{analysis}/"),
            *(f"/reports/{report}/", "/rounds/plugged/", "/rounds/plugged/leaderboard/"),
            *("/organise/rounds/plugged/settings/", f"/api/v1/releases/{release}/download/"),
        ):
            assert browser.get(server.url + page).status_code == 200, page
        file = browser.get(f"{server.url}/api/v1/releases/{release}/download/?as=span-list")
        assert gzip.decompress(file.content).startswith(b"%span-list\nPRGE at 0-")
