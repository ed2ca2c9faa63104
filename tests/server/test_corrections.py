"""New versions of a release, and who voted for its spans."""

from lxml import html

from assessment.actions import releases, rounds
from assessment.models import Release
from tests.builders import IL2, MICE, STAT5, citation, tagged
from tests.server.challenge import refused, run_file, table_of, text_of, uploaded, work


def corrected(challenge, release, content):
    form = {"file": uploaded(content), "note": "IL-2 was missing."}
    challenge.client("organiser").post(f"/organise/releases/{release.pk}/correct/", form)
    work()
    return Release.objects.first()


def test_correcting_the_reference_rescores_everyone_and_the_old_report_stays(start):
    challenge = start(seeds={"seed": run_file(STAT5)})
    run, client = challenge.submit("alpha", run_file(STAT5)), challenge.client("alpha")

    def board(**query):
        rows = table_of(client.get("/rounds/r-1/leaderboard/", query), "ranking")
        return [row[2] for row in rows]

    new = corrected(challenge, challenge.reference, run_file(IL2, STAT5))
    assert board() == ["100.00", "100.00"], "nothing changes until it is published"
    releases.publish(new, by=None)
    assert board() == ["66.67", "being scored"], "no table mixes versions"
    work()
    assert (board(), board(release=challenge.reference.pk)) == (["66.67"] * 2, ["100.00"] * 2)
    latest, old = run.reports.all()
    assert (latest.headline["f1"], old.headline["f1"], new.version) == (2 / 3, 1, 2)
    assert "has since been corrected" in client.get(old.get_absolute_url()).text


def test_a_correction_reaches_the_round_that_uses_the_release(challenge):
    challenge.close_with_two_runs()
    older = challenge.build(votes=1)
    challenge.publish()
    first = challenge.round
    challenge.step(rounds.open_next_round)
    run = challenge.submit("gamma", run_file(IL2))
    work(new := releases.build(first, votes=1, by=None))
    work(releases.publish(new, by=None), challenge.round)
    assert (challenge.round.reference, [r.headline["f1"] for r in run.reports.all()]) == (new, [2 / 3, 1])
    with refused("A later version"):
        releases.publish(older, by=None)


def test_a_correction_replaces_only_its_documents_and_keeps_the_votes(challenge):
    challenge.close_with_two_runs()
    release = challenge.publish()
    new = corrected(challenge, release, citation(tagged(IL2, MICE), id="3"))
    table = text_of(challenge.client("organiser").get(f"/api/v1/releases/{new.pk}/download/?as=spans"))
    rows = [(cells[0], cells[1], cells[6]) for cells in (line.split("\t") for line in table.splitlines()[1:])]
    assert rows == [*((document, "0", "alpha,beta") for document in "123"), ("3", "29", "")]
    for bad, code in (
        (run_file(IL2).replace("mice", "rats"), "text-differs"),
        (run_file(IL2).replace("PRGE", "X"), "unknown-label"),
    ):
        rejected = corrected(challenge, release, bad)
        assert (rejected.state, rejected.problems[0]["code"]) == ("rejected", code)


def test_the_browser_shows_who_voted_and_the_most_disputed_spans_first(challenge):
    for team, spans in {
        "a": (IL2, STAT5, MICE),
        "b": (IL2, STAT5, MICE),
        "c": (IL2, STAT5),
        "d": (IL2,),
    }.items():
        challenge.submit(team, run_file(*spans))
    challenge.submit("copycat", run_file(MICE), trained_on_silver=True)
    challenge.step(rounds.close_round)
    release, client = challenge.publish(), challenge.client("visitor")
    assert [run["team"] for run in release.manifest["not_voting"]] == ["copycat"]
    disputed = table_of(client.get(release.get_absolute_url()), "examples")
    assert [row[2:4] for row in disputed] == [["a · b", "c · d"], ["a · b · c", "d"]]
    page = html.fromstring(client.get(f"/releases/{release.pk}/documents/?n=3").text)
    assert [row[2].text_content() for row in page.xpath("//tbody/tr")] == ["", "d", "c · d"]
    assert "Trained on silver" in client.get("/rounds/r-1/leaderboard/").text
