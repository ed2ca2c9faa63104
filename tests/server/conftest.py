import shutil
from copy import deepcopy

import pytest
from django.apps import apps
from django.core.management.color import no_style
from django.db import connection

from assessment.review import actions as reviews
from tests.builders import IL2, STAT5
from tests.server.challenge import Challenge, run_file, work
from tests.services import lasting_folder

_made = {}


@pytest.fixture
def start(db, settings, tmp_path):
    """Starts a challenge with the given corpus, seeds and settings."""
    settings.MEDIA_ROOT = tmp_path / "files"
    return Challenge


def _made_once(name, settings, make=Challenge, **options):
    """Copying a challenge's rows and files is many times quicker than doing its jobs again."""
    models = list(apps.get_app_config("assessment").get_models())
    if any(model._base_manager.exists() for model in models):
        return make(**options)
    if name not in _made:
        challenge = make(**options)
        rows = {model: list(model._base_manager.values()) for model in models}
        _made[name] = deepcopy(challenge), rows, shutil.copytree(settings.MEDIA_ROOT, lasting_folder() / name)
        return challenge
    challenge, rows, files = _made[name]
    shutil.copytree(files, settings.MEDIA_ROOT, dirs_exist_ok=True)
    for model, stored in rows.items():
        model._base_manager.bulk_create(model(**row) for row in stored)
    # PostgreSQL's sequences do not follow ids that are given.
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)
    return deepcopy(challenge)


@pytest.fixture
def challenge(start, settings):
    return _made_once("challenge", settings)


@pytest.fixture
def seeded(start, settings):
    """The reference is IL-2 and STAT5 in every document."""
    return _made_once("seeded", settings, seeds={"seed": run_file(IL2, STAT5)})


def _with_a_review():
    (challenge := Challenge()).close_with_two_runs()
    challenge.release = challenge.build()
    work(reviews.ask_from(challenge.release, overlap=0, by=None))
    return challenge


@pytest.fixture
def built(start, settings):
    """A closed round with an unpublished `release`, whose doubts fill the queue of its review."""
    return _made_once("built", settings, _with_a_review)
