from collections.abc import Iterator

from assessment.models import Handout, Round
from assessment.visibility import withheld_handouts


def handout_warnings(round: Round) -> Iterator[str]:
    for handout, reason in withheld_handouts.Handouts(round).withheld.items():
        yield f"Teams cannot download “{handout}” now, since {reason}."


def of_handing_out(handout: Handout) -> Iterator[str]:
    round = handout.round
    reason = withheld_handouts.Handouts(round).withheld.get(handout, withheld_handouts.BEING_CHECKED)
    if reason != withheld_handouts.BEING_CHECKED:
        yield f"“{handout}” is withheld for now, since {reason}. It comes on offer when that ends."
    # In a draft nobody gets it yet, so there it needs no question.
    if round.state == Round.State.DRAFT:
        return
    yield f"“{handout}” is for everyone who can read the corpus of “{round}”. Copies cannot be taken back."
    for other in Round.objects.filter(gold_standard__sha256=handout.sha256).order_by("id"):
        if other.state == Round.State.CLOSED:
            yield f"It is the gold that ranks “{other}”. Teams then see which documents were scored."
        else:
            yield f"It is the gold that ranks “{other}”, which teams can then tune their runs on."
