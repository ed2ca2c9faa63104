"""Creating a round, with its corpus, gold and seed runs, from one TOML file."""

import re
from collections.abc import Callable
from typing import Any

from django.core.files import File
from django.db import transaction
from django.forms import model_to_dict

from assessment.actions import audit, drafts, rounds, uploads
from assessment.actions.round_settings import FIELDS, RoundSettings
from assessment.actions.round_toml import BAD_FILE, read_round_file
from assessment.models import AuditEntry, Corpus, Gold, Round, Submission, Upload, User
from assessment.refusals import Refused
from harmonizer.problems import quoted

_FROM_A_FILE = "Set the round up from a TOML file."
Opener = Callable[[str], "File[Any] | None"]
"""Finds a file that the TOML names. The caller decides where to look, so a page can never read the disk."""


def create_from_toml(content: bytes, find: Opener, *, by: User | None) -> Round:
    given = read_round_file(content)
    gold, seeds = given.gold, given.seeds
    settings = model_to_dict(Round(), FIELDS) | given.settings()

    names = [settings["corpus"], *(table.file for table in (*gold, *seeds))]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise Refused(f"The file {quoted(repeated[0], 200)} is named twice.", BAD_FILE)

    def receive(upload: Upload, name: str) -> Any:
        if (file := find(name)) is None:
            raise Refused(f"The file {quoted(name, 200)} is missing.", "file-missing")
        with file:
            uploads.receive(upload, file)
        return upload

    try:
        corpus = receive(Corpus(format=given.corpus_format), settings["corpus"])
    except Refused as refusal:
        if refusal.code != "file-missing" or (corpus := _loaded_corpus(settings["corpus"])) is None:
            raise
    golds = [
        receive(Gold(role=table.role, name=table.name, format=table.format), table.file) for table in gold
    ]
    runs = [receive(Submission(name=table.name, format=table.format), table.file) for table in seeds]
    with transaction.atomic():
        _delete_failed_attempt(settings, by)
        settings["slug"] = settings["slug"] or _slug(settings["title"])
        if corpus.pk is None:
            corpus = uploads.add_corpus(corpus, by=by)
        round = rounds.create_round(_checked(settings, corpus), by=by)
        for upload in (*golds, *runs):
            upload.round = round
        for upload in golds:
            uploads.add_gold(upload, by=by)
        for run, table in zip(runs, seeds, strict=True):
            uploads.add_seed(run, table.system, by=by)
        audit.record(by, round, _FROM_A_FILE)
    return round


def _loaded_corpus(name: str) -> Corpus | None:
    """By its name or, as in "corpus 7", by its number."""
    accepted = Corpus.objects.filter(state=Upload.State.ACCEPTED)
    if not (named := list(accepted.filter(name=name))):
        number = re.fullmatch(r"corpus (\d{1,9})", name)
        return accepted.filter(pk=number[1]).first() if number else None
    if len({corpus.digest for corpus in named}) > 1:
        listed = "; ".join(corpus.label for corpus in named)
        advice = f'Name one by its number, as in corpus = "corpus {named[0].pk}".'
        raise Refused(f"Several corpora have that name: {listed}. {advice}", "ambiguous-corpus")
    return named[0]


def _slug(title: str) -> str:
    if same := Round.objects.filter(title=title).first():
        message = f"A round with this title already exists, at {same.slug}. Give the new one a slug."
        raise Refused(message, "round-exists")
    return rounds.free_slug(title)


def faults(round: Round) -> list[str]:
    """What was found wrong only when the workers read the round's files."""
    files = [round.corpus, *round.gold.all(), *round.submissions.select_related("team")]
    found = [
        f"{file.file_name}: {file.problems[0]['message'] if file.problems else file.get_state_display()}"
        for file in files
        if file.state in (Upload.State.REJECTED, Upload.State.FAILED)
    ]
    return [*found, fault] if (fault := round.fault_in_settings) else found


def _was_edited(draft: Round) -> bool:
    """Whether its log goes on after the entry that `create_from_toml` ends with."""
    last = AuditEntry.objects.filter(round=draft).first()
    return last is None or last.text != _FROM_A_FILE


def _delete_failed_attempt(settings: dict[str, Any], by: User | None) -> None:
    """A mended file takes the place of the draft that the faulty one left, if nobody has worked on that."""
    same = {"slug": settings["slug"]} if settings["slug"] else {"title": settings["title"]}
    draft = Round.objects.filter(state=Round.State.DRAFT, releases=None, **same).first()
    if draft and faults(draft) and not _was_edited(draft):
        drafts.delete_draft(draft, by=by)


def _checked(settings: dict[str, Any], corpus: Corpus) -> Round:
    form = RoundSettings(settings | {"corpus": corpus.pk}, instance=Round(corpus=corpus))
    if not form.is_valid():
        named = ((f"{name}: " if name in FIELDS else "", errors) for name, errors in form.errors.items())
        raise Refused(
            " ".join(f"{prefix}{error}" for prefix, errors in named for error in errors), "bad-settings"
        )
    return form.instance
