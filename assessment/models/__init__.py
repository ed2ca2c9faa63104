"""People, rounds, states, digests and small summaries. Spans live in the file store, never in rows."""

from assessment.models.jobs import Job
from assessment.models.people import Team, User
from assessment.models.releases import Release, Report
from assessment.models.rounds import Round
from assessment.models.uploads import Corpus, Gold, Submission, Upload

__all__ = ["Corpus", "Gold", "Job", "Release", "Report", "Round", "Submission", "Team", "Upload", "User"]
