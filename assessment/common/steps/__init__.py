"""Declaring an organiser's step. Its page, API route, command and button follow from that.

A feature lists its steps as `STEPS` in its `steps.py`. `calbc organise` reads those files without Django,
so they import only this module, and give models and actions by name.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from inspect import Parameter
from pathlib import Path
from typing import Any

import assessment


@dataclass(frozen=True)
class Subject:
    """A kind of row that steps act on."""

    name: str
    model: str
    page: str
    """Under /organise/, what comes before a step's name."""
    api: str
    """The API's collection of these rows."""
    back_to: str
    """The round's page that follows a step, by its name under `organise:`. Empty: the row's own page."""
    only: Mapping[str, Any] = field(default_factory=dict)
    """Which of the model's rows a page takes. The API takes all of its collection."""


ROUND = Subject("round", "Round", "rounds/<slug:slug>/steps/", "organise/rounds", "round")
BUILD = Subject("build", "Release", "releases/<int:pk>/", "builds", "round")
RUN = Subject("run", "Submission", "runs/<int:pk>/", "submissions", "")
SEED = Subject("seed", "Submission", "seeds/<int:pk>/", "submissions", "files", {"team__is_seed": True})
GOLD = Subject("gold", "Gold", "gold/<int:pk>/", "gold", "files")
HANDOUT = Subject("handout", "Handout", "handouts/<int:pk>/", "handouts", "files")
ANNOUNCEMENT = Subject("announcement", "Announcement", "announcements/<int:pk>/", "", "announcements")
REVIEWER = Subject("reviewer", "Reviewer", "reviewers/<int:pk>/", "reviewers", "review")
JOB = Subject("job", "Job", "jobs/<int:pk>/", "organise/jobs", "round")

DELETE = "DELETE"


@dataclass(frozen=True)
class Argument:
    """A field of the request and an option of the command. Without a default it is required."""

    name: str
    type: type[str] | type[int] | type[bool]
    help: str | None = None
    default: Any = Parameter.empty
    limits: Mapping[str, Any] = field(default_factory=dict)
    """As a serializer's field takes them, such as `max_length`."""
    flag: str = ""
    """On the command line: by default `--name`. One without dashes is positional."""

    @property
    def is_required(self) -> bool:
        return self.default is Parameter.empty

    @property
    def is_switch(self) -> bool:
        return self.type is bool


@dataclass(frozen=True)
class Button:
    """It is shown wherever organisers see the row, if `when` holds for that row."""

    label: str
    note: str = ""
    look: str = "secondary"
    when: Callable[[Any], Any] = lambda row: True


@dataclass(frozen=True)
class Step:
    """`page`, `api` and `command` are each named after the step, unless a string gives another name.

    False derives none, where it is written by hand or not offered. A command needs the API route.
    A page's string is its whole route, and `api=DELETE` is a DELETE of the row.
    """

    name: str
    subject: Subject
    action: str
    """A function's full name. It takes the row, the arguments, `by` and, if it asks first, `confirmed`."""
    help: str = ""
    done: str = ""
    """What the next page says. `{name}` is the row's name, and `{row}` the row as the step left it."""
    arguments: Sequence[Argument] = ()
    fixed: Mapping[str, Any] = field(default_factory=dict)
    """What else the action is given."""
    button: Button | None = None
    back_to: str = ""
    page: str | bool = True
    api: str | bool = True
    command: str | bool = True

    @property
    def url_name(self) -> str:
        return f"{self.name}-{self.subject.name}"

    @property
    def api_name(self) -> str:
        return self.api if isinstance(self.api, str) else self.name


@cache
def declared_steps() -> list[Step]:
    features = sorted(
        file.parent.name for folder in assessment.__path__ for file in Path(folder).glob("*/steps.py")
    )
    return [step for feature in features for step in import_module(f"assessment.{feature}.steps").STEPS]
