"""Creating a round, with its corpus, gold and seed runs, from one TOML file."""

import re
import tomllib
from collections.abc import Callable, Collection
from datetime import date
from difflib import get_close_matches
from typing import Any

from django.core.files import File
from django.db import transaction
from django.db.models import BooleanField
from django.forms import model_to_dict

from assessment.actions import Refused, audit, drafts, rounds, uploads
from assessment.formats import UPLOAD_FORMATS
from assessment.models import AuditEntry, Corpus, Gold, Round, Submission, Upload, User
from assessment.round_settings import FIELDS, RoundSettings
from harmonizer.problems import quoted

MAX_BYTES = 2**20
_BAD_FILE = "bad-round-file"
_FROM_A_FILE = "Set the round up from a TOML file."
Opener = Callable[[str], "File[Any] | None"]
"""Finds a file that the TOML names. The caller decides where to look, so a page can never read the disk."""

_TABLES = {"gold": ("file", "role", "name", "format"), "seeds": ("file", "system", "name", "format")}
_NUMBERS = ("public_documents", "daily_limit", "total_limit", "counted_runs", "reference")


def create_from_toml(content: bytes, find: Opener, *, by: User | None) -> Round:
    given = _parsed(content)
    _check_keys(given, [*FIELDS, *_TABLES, "corpus_format"], required=("title", "corpus"))
    corpus_format = _format(given.pop("corpus_format", ""))
    gold, seeds = (_tables(given.pop(name, []), name) for name in _TABLES)
    settings = model_to_dict(Round(), FIELDS) | {name: _value(name, value) for name, value in given.items()}

    names = [settings["corpus"], *(table["file"] for table in (*gold, *seeds))]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise Refused(f"The file {quoted(repeated[0], 200)} is named twice.", _BAD_FILE)

    def receive(upload: Upload, name: str) -> Any:
        if (file := find(name)) is None:
            raise Refused(f"The file {quoted(name, 200)} is missing.", "file-missing")
        with file:
            uploads.receive(upload, file)
        return upload

    try:
        corpus = receive(Corpus(format=corpus_format), settings["corpus"])
    except Refused as refusal:
        if refusal.code != "file-missing" or (corpus := _loaded_corpus(settings["corpus"])) is None:
            raise
    golds = [receive(Gold(role=table["role"], **_details(table)), table["file"]) for table in gold]
    runs = [receive(Submission(**_details(table)), table["file"]) for table in seeds]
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
            uploads.add_seed(run, table["system"], by=by)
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


def _details(table: dict[str, str]) -> dict[str, Any]:
    return {"name": table.get("name", ""), "format": _format(table.get("format", ""))}


def _format(name: Any) -> str:
    if name not in ("", *UPLOAD_FORMATS):
        raise Refused(f"The formats are {', '.join(UPLOAD_FORMATS)}, not {quoted(str(name))}.", _BAD_FILE)
    return str(name)


def _parsed(content: bytes) -> dict[str, Any]:
    if len(content) > MAX_BYTES:
        raise Refused("This file is too large to be a round's settings.", _BAD_FILE)
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise Refused("Save the TOML file as UTF-8.", _BAD_FILE) from None
    except (ValueError, RecursionError) as error:
        raise Refused(f"This is not valid TOML: {error}.", _BAD_FILE) from None


def _check_keys(table: dict[str, Any], known: Collection[str], *, required: Collection[str]) -> None:
    for key in table:
        if key not in known:
            guess = "".join(f" Did you mean {name}?" for name in get_close_matches(key, known, 1))
            raise Refused(f"There is no setting {quoted(key)} here.{guess}", _BAD_FILE)
    for key in required:
        if key not in table:
            raise Refused(f"The setting {key} is missing.", _BAD_FILE)


def _tables(tables: Any, name: str) -> list[dict[str, str]]:
    keys = _TABLES[name]
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise Refused(f"Write each of the {name} as a [[{name}]] table.", _BAD_FILE)
    for table in tables:
        _check_keys(table, keys, required=keys[:2])
        if not all(isinstance(value, str) and "\0" not in value for value in table.values()):
            raise Refused(f"In [[{name}]], write each value as text in quotes.", _BAD_FILE)
        if table.get("role", Gold.Role.TRAIN) not in Gold.Role.values:
            raise Refused(f"The role of gold is train or test, not {quoted(table['role'])}.", _BAD_FILE)
    return tables


def _value(name: str, value: Any) -> Any:
    """As the form wants it. Types are checked here, since a form would read the text "no" as true."""
    if name in ("groups", "stop_words") and isinstance(value, list):
        return (", " if name == "groups" else " ").join(map(str, value))
    if name == "labels" and isinstance(value, dict):
        return "\n".join(f"{label}={group}" for label, group in value.items())
    if name == "deadline" and isinstance(value, date):
        return value.isoformat()
    is_switch = isinstance(Round._meta.get_field(name), BooleanField)
    wanted = bool if is_switch else int if name in _NUMBERS else str
    if type(value) is not wanted or "\0" in str(value):
        words = {bool: "true or false", int: "a whole number", str: "text in quotes"}
        raise Refused(f"Write {name} as {words[wanted]}.", _BAD_FILE)
    return value


def _checked(settings: dict[str, Any], corpus: Corpus) -> Round:
    form = RoundSettings(settings | {"corpus": corpus.pk}, instance=Round(corpus=corpus))
    if not form.is_valid():
        named = ((f"{name}: " if name in FIELDS else "", errors) for name, errors in form.errors.items())
        raise Refused(
            " ".join(f"{prefix}{error}" for prefix, errors in named for error in errors), "bad-settings"
        )
    return form.instance
