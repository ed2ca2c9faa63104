"""Text that is nested too deeply for a parser gets a clear refusal, in any body or field."""

import pytest
from django.urls import reverse

from tests.server.challenge import ANY_RUN, uploaded
from tests.server.site.test_dry_runs import writing_routes

DEEP = ["[" * 1000, "[" * 900 + "]" * 900, '{"options": ' * 200 + "1" + "}" * 200]


def test_json_is_refused_by_every_route(challenge):
    organiser = challenge.client("organiser")
    for method, name, groups in writing_routes():
        url = reverse(f"api:{name}", args=[1 for _ in groups])
        for body in () if name.startswith("upload-") else DEEP:
            reply = organiser.generic(method.upper(), url, body, "application/json")
            assert (reply.status_code, reply.json()["code"]) == (400, "too-deep")


@pytest.mark.parametrize("text", [*DEEP[:2], "[" * 300 + "]" * 300, "(" * 450 + ")" * 450], ids=len)
def test_toml_and_options_are_refused(challenge, text):
    organiser, alpha = challenge.client("organiser"), challenge.client("alpha")
    replies = [
        organiser.post("/api/v1/builds/", {"round": "r-1", "options": text}),
        organiser.post("/api/v1/builds/", {"round": "r-1", "options.votes": text}),
        organiser.post("/api/v1/builds/", {"round": "r-1", "method": f"consensus(votes={text})"}),
        alpha.post(
            "/api/v1/rounds/r-1/submissions/", {"file": uploaded(ANY_RUN), "format": f"tsv(a={text})"}
        ),
    ]
    for line in (f"groups = {text}", f"metric = 'exact(a={text})'", "groups" + ".a" * 1000 + " = 1"):
        toml = uploaded(f'title = "New"\ncorpus = "corpus.xml"\n{line}')
        replies.append(organiser.post("/api/v1/organise/rounds/", {"toml": toml}))
    assert {reply.status_code for reply in replies} <= {400, 409}
