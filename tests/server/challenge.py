"""A challenge inside the test process. The tests in tests/live use real workers instead."""

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from assessment.actions import releases, rounds, uploads
from assessment.jobs import lifecycle
from assessment.models import Corpus, Gold, Job, Round, Team, User
from tests.builders import IL2, IL2_GENE, STAT5, S, iexml, tagged

DOCUMENTS = 3
CORPUS = iexml(*[S] * DOCUMENTS)


def run_file(*extents):
    return iexml(*[tagged(*extents)] * DOCUMENTS)


def uploaded(content, name="run.xml"):
    return SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)


def work(*rows):
    """Do every queued job as a worker would, and refresh the given rows."""
    while job := Job.objects.filter(state=Job.State.QUEUED).first():
        lifecycle.run(job.pk)
    for row in rows:
        row.refresh_from_db()


class Challenge:
    def __init__(self):
        self.corpus = uploads.load_corpus(Corpus(name="corpus"), uploaded(CORPUS))
        work(self.corpus)
        self.round = rounds.open_round(Round.objects.create(title="Round 1", slug="r-1", corpus=self.corpus))

    def member(self, team):
        team = Team.objects.get_or_create(name=team)[0]
        return User.objects.get_or_create(username=f"user{team.pk}", team=team)[0]

    def client(self, who):
        """`who` is a team, `organiser` or `visitor`."""
        client = Client()
        if who == "organiser":
            client.force_login(User.objects.get_or_create(username=who, is_staff=True)[0])
        elif who != "visitor":
            client.force_login(self.member(who))
        return client

    def send(self, team, content, name=""):
        return uploads.submit(self.member(team), self.round, uploaded(content), name)

    def submit(self, team, content, name=""):
        work(submission := self.send(team, content, name))
        return submission

    def gold(self, content, role=Gold.Role.TRAIN):
        work(gold := uploads.load_gold(Gold(round=self.round, role=role), uploaded(content, "gold.xml")))
        return gold

    def close_with_two_runs(self):
        """Their consensus is IL-2 in every document."""
        runs = self.submit("alpha", run_file(IL2, STAT5)), self.submit("beta", run_file(IL2_GENE))
        self.round = rounds.close_round(self.round)
        return runs

    def build(self, method="consensus", **voting):
        work(release := releases.build(self.round, method, **voting))
        return release

    def publish(self):
        return releases.publish(self.build())
