"""A step is declared once, and its button, page, API route and command follow."""

import inspect
import json
import subprocess
import sys
from importlib import import_module

import pytest
from django.urls import clear_url_caches
from lxml import html
from typer.testing import CliRunner

import assessment
from assessment.accounts.actions import token_for
from assessment.common.steps import declared_steps
from assessment.common.steps.running import action_of
from assessment.models import Round
from calbc.cli import app
from calbc.cli.commands import organise
from tests.server.challenge import ANY_RUN, confirm, plan_of

STEPS = """
from assessment.common.steps import ROUND, Argument, Button, Step

STEPS = [
    Step(
        "retitle",
        ROUND,
        "assessment.trial.actions.retitle",
        help="Give a round another title.",
        done="“{name}” is now “{row}”.",
        arguments=[
            Argument("title", str, "The new title.", limits={"max_length": 20}),
            Argument("in_capitals", bool, default=False),
        ],
        button=Button("Retitle it", when=lambda round: round.state == "open"),
    )
]
"""
ACTIONS = """
from assessment.common import log
from assessment.common.plans import require_confirmation


def retitle(round, title, in_capitals, *, by, confirmed):
    require_confirmation("Retitle it", ["Teams see the new title."], confirmed)
    round.title = title.upper() if in_capitals else title
    round.save()
    log.record(by, round, "Retitled the round.")
    return round
"""
DASHBOARD, API = "/organise/rounds/r-1/", "/api/v1/organise/rounds/r-1/retitle/"


@pytest.fixture
def trial_step(tmp_path, monkeypatch):
    """Adds two files to the app, and has the addresses and commands loaded again as at a start."""
    (feature := tmp_path / "trial").mkdir()
    (feature / "steps.py").write_text(STEPS, "utf-8")
    (feature / "actions.py").write_text(ACTIONS, "utf-8")
    import_module("calbc.urls")
    monkeypatch.setattr(assessment, "__path__", [*assessment.__path__, str(tmp_path)])
    monkeypatch.setattr("calbc.cli.commands.organise", organise)
    for name in list(sys.modules):
        if name == organise.__name__ or (
            name.startswith(("assessment.", "calbc.")) and name.endswith(".urls")
        ):
            monkeypatch.delitem(sys.modules, name)
    declared_steps.cache_clear()
    clear_url_caches()
    yield
    for name in [name for name in sys.modules if name.startswith("assessment.trial")]:
        del sys.modules[name]
    declared_steps.cache_clear()
    clear_url_caches()


def trial_forms(client):
    return html.fromstring(client.get(DASHBOARD).text).xpath("//form[button='Retitle it']")


def title():
    return Round.objects.get().title


def test_a_new_step_has_a_button_that_asks_first(challenge, trial_step):
    client = challenge.client("organiser")
    (form,) = trial_forms(client)
    asked = client.post(form.action, dict(form.form_values()) | {"title": "Genes"})
    assert "Teams see the new title." in plan_of(asked)
    assert title() == "Round 1"
    assert confirm(client, asked)["Location"] == DASHBOARD
    assert "“Round 1” is now “Genes”." in client.get(DASHBOARD).text
    assert "Title: This field is required." in client.post(form.action, follow=True).text
    assert challenge.client("alpha").post(form.action, {"title": "Mine"}).status_code == 404
    Round.objects.update(state="closed")
    assert trial_forms(client) == []


def test_a_new_step_has_an_api_route_with_a_dry_run_and_a_schema(challenge, trial_step):
    client, body = challenge.client("organiser"), {"title": "Genes", "in_capitals": True}
    outcome = {"round": "r-1", "changes": ["Retitled the round."], "effects": ["Teams see the new title."]}
    assert client.post(f"{API}?dry_run=true", body, "application/json").json() == outcome | {"done": False}
    assert client.post(API, {"title": "x" * 21}).status_code == 400
    assert challenge.client("alpha").post(API, body).status_code == 403
    assert title() == "Round 1"
    assert client.post(API, body, "application/json").json() == outcome | {"done": True}
    assert title() == "GENES"
    schema = client.get("/api/v1/schema/?format=json").json()
    assert (
        schema["paths"][API.replace("r-1", "{slug}")]["post"]["description"] == "Give a round another title."
    )
    assert schema["components"]["schemas"]["RetitleRoundRequest"]["required"] == ["title"]


@pytest.fixture
def run_command(challenge, live_server):
    connection = {"CALBC_SERVER": live_server.url, "CALBC_TOKEN": token_for("chief", is_organiser=True)}
    return lambda *words: CliRunner(env=connection).invoke(app, ["organise", *map(str, words)]).output


def test_a_new_step_has_a_command(trial_step, run_command):
    command = ["retitle", "r-1", "--title", "Genes", "--in-capitals"]
    assert "The new title." in run_command("retitle", "--help")
    assert "Nothing has been changed yet." in run_command(*command, "--dry-run")
    assert title() == "Round 1"
    assert run_command(*command) == "Retitled the round.\nTeams see the new title.\n"
    assert title() == "GENES"


def test_commands_send_their_arguments(challenge, run_command):
    run = challenge.submit("alpha", ANY_RUN).pk
    assert run_command("exclude", run, "--reason", "Spam").endswith(": Spam\n")
    assert "vote again" in run_command("exclude", run, "--reason", "")
    assert run_command("admit", run).startswith("Admitted")
    assert "to screening again" in run_command("admit", run, "--undo")
    assert run_command("announce", "r-1", "News", "--text", "Soon.").startswith("Announced")
    assert challenge.round.announcements.values_list("title", "text").get() == ("News", "Soon.")
    assert "[not-a-draft]" in run_command("delete", "r-1")
    assert run_command("release-gold", "r-1") == "error: No gold ranks this round.\n"
    assert json.loads(run_command("teams", "r-1", "--json")) == [
        {"name": "alpha", "approval": "none", "extension": None, "runs": 1}
    ]


@pytest.mark.parametrize("step", declared_steps(), ids=lambda step: step.url_name)
def test_an_action_takes_what_its_step_declares(step):
    signature = inspect.signature(action_of(step))
    given = [argument.name for argument in step.arguments] + [
        "by",
        *signature.parameters.keys() & {"confirmed"},
    ]
    assert signature.bind("row", **dict.fromkeys(given)).args[0] == "row"


def test_no_two_steps_or_commands_have_one_name():
    steps = [step.url_name for step in declared_steps()]
    commands = [command.__name__ for command in organise.organise]
    assert len(set(steps)) == len(steps)
    assert len(set(commands)) == len(commands)


def test_only_organisers_delete_through_the_api(start):
    challenge = start(draft=True)
    assert challenge.client("alpha").delete("/api/v1/organise/rounds/r-1/").status_code == 403
    assert Round.objects.count() == 1


def test_the_commands_load_without_django():
    code = "import sys, calbc.cli.commands.organise; print('django' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
