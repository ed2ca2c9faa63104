"""What a file's mentions show of its offsets: another way of counting, or that most are wrong."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from harmonizer.core.problems import InputError, Problem
from harmonizer.formats.base.counting import AS_STATED, COUNTINGS, Counting

SAMPLED_MENTIONS = 200
# Fewer wrong mentions than these are chance, even if they are most of a file.
_FEWEST_MISPLACED, _FEWEST_EXPLAINED, _FEWEST_CUT, _FEWEST_SELF_NAMED = 2, 3, 5, 5
_EXPLAINED_SHARE = 0.75
# In a file of some size, some of the offsets may be wrong.
_MANY_CUT, _SHARE_CUT = 20, 0.2
_COUNTED = ("mentions", "doubtful", "misplaced", "cut", "cut-start", "self-named")


@dataclass(frozen=True)
class Trial:
    """Some `mentions` of a document in which not all fit, and how many do under each of the `COUNTINGS`.

    A mention fits by its text or, if it has none, by the edges of words.
    """

    mentions: int
    fits: list[int]


@dataclass
class OffsetEvidence:
    """That of a file's pieces adds up to that of the file.

    `counts` has all `mentions`; the `doubtful`, which the text does not confirm; the `misplaced`, which
    stand elsewhere; those without a text that `cut` a word, or `cut-start` if their start does; and the
    `self-named`, whose label is their text. `examples` has the first problem of some of these kinds.
    `trials` are the first few of each kind: with and without texts, in documents where units differ and not.
    """

    counting: Counting = AS_STATED
    counts: dict[str, int] = field(default_factory=lambda: dict.fromkeys(_COUNTED, 0))
    examples: dict[str, Problem] = field(default_factory=dict)
    trials: dict[str, list[Trial]] = field(default_factory=dict)

    @staticmethod
    def joined(pieces: Sequence["OffsetEvidence"]) -> "OffsetEvidence":
        whole = OffsetEvidence(pieces[0].counting)
        for piece in pieces:
            whole.counts = {kind: count + piece.counts[kind] for kind, count in whole.counts.items()}
            whole.examples = piece.examples | whole.examples
            for kind, trials in piece.trials.items():
                for trial in trials:
                    if whole.wants_trial(kind):
                        whole.trials.setdefault(kind, []).append(trial)
        return whole

    def note(self, kind: str, example: Problem) -> None:
        self.counts[kind] += 1
        self.examples.setdefault(kind, example)

    def wants_trial(self, kind: str) -> bool:
        trials = self.trials.get(kind, [])
        return len(trials) < SAMPLED_MENTIONS and sum(trial.mentions for trial in trials) < SAMPLED_MENTIONS

    def better_counting(self, others: Sequence["OffsetEvidence"] = ()) -> Counting | None:
        """One that the mention texts speak for, here and in `others`, which are from other countings.

        Only reading the file with it proves it.
        """
        tried, fits = _add_up_trials([self, *others], "texts")
        for other in others:
            fits[other.counting] = 0
        now, is_first = fits[self.counting], self.counting == AS_STATED
        may_move_most = not is_first or 5 * self.counts["doubtful"] >= self.counts["mentions"]

        def is_likely(counting: Counting) -> bool:
            if not counting.moves_most:
                return fits[counting] > now
            # One lucky fit proves nothing, and neither do a few among texts that are all normalised.
            return may_move_most and fits[counting] > now + is_first and 2 * fits[counting] > tried

        best = max(filter(is_likely, COUNTINGS), key=fits.__getitem__, default=None)
        return None if best is None or best.is_slip else best

    def is_better_than(self, other: "OffsetEvidence") -> bool:
        one, two = (found.counts["doubtful"] + found.counts["misplaced"] for found in (self, other))
        return one < two

    def _likely_counting(self) -> Counting | None:
        tried, fits = _add_up_trials([self], "texts", "edges")
        best = max(fits, key=fits.__getitem__)
        is_explained = fits[best] >= max(_EXPLAINED_SHARE * tried, fits[self.counting] + _FEWEST_MISPLACED)
        return best if is_explained else None

    def judge(self) -> list[Problem]:
        """The warnings about the file as a whole. Raises `InputError` if most of its mentions are wrong."""
        counts, likely = self.counts, self._likely_counting()
        mentions, misplaced, cut = counts["mentions"], counts["misplaced"], counts["cut"]
        wrong = misplaced + cut
        # Many languages put an ending on a name, so a cut end shows nothing unless some counting mends it.
        is_visible = (likely and wrong >= _FEWEST_EXPLAINED) or (
            wrong >= _FEWEST_CUT and 3 * (misplaced + counts["cut-start"]) > mentions
        )
        if misplaced >= max(_FEWEST_MISPLACED, mentions // 2 + 1) or (is_visible and 2 * wrong > mentions):
            examples = [self.examples[kind] for kind in ("misplaced", "cut") if kind in self.examples]
            raise InputError([self._most_are_wrong(likely), *examples])
        if (named := counts["self-named"]) >= max(_FEWEST_SELF_NAMED, mentions // 2 + 1):
            message = (
                f"{named:,} of {mentions:,} mentions have their own text as their label. "
                "Most likely the column of mention texts was taken for that of labels."
            )
            raise InputError([Problem("wrong-columns", message)])
        warnings = []
        if self.counting != AS_STATED:
            message = (
                f"The mention texts show that the offsets {self.counting}, so the file was read that way."
            )
            warnings.append(Problem("offsets-recounted", message))
        are_many = cut > max(mentions / 2, 1) or cut >= max(_MANY_CUT, _SHARE_CUT * mentions)
        if are_many or (likely and cut >= _FEWEST_EXPLAINED):
            example = self.examples["cut"]
            cause = f" Most likely the offsets {likely}." if likely else ""
            message = f"{cut:,} of {mentions:,} spans cut through a word. {example.message}{cause}"
            warnings.append(replace(example, message=message))
        return warnings

    def _most_are_wrong(self, likely: Counting | None) -> Problem:
        misplaced, cut = self.counts["misplaced"], self.counts["cut"]
        faults = {"do not fit the text": misplaced, "cut through a word": cut}
        found = " or ".join(fault for fault, count in faults.items() if count)
        cause = (
            f"Most likely the offsets {likely}."
            if likely
            else "Most likely a column was taken for another, or the offsets count tokens or in another text."
        )
        return Problem(
            "misplaced-mentions",
            f"{misplaced + cut:,} of {self.counts['mentions']:,} mentions {found}. {cause}",
        )


def _add_up_trials(readings: list[OffsetEvidence], *kinds: str) -> tuple[int, dict[Counting, int]]:
    """The mentions in the trials of these kinds, and how many fit under each counting."""
    by_kind = (pair for evidence in readings for pair in evidence.trials.items())
    trials = [trial for kind, found in by_kind if kind.startswith(kinds) for trial in found]
    fits = map(sum, zip([0] * len(COUNTINGS), *(trial.fits for trial in trials), strict=True))
    return sum(trial.mentions for trial in trials), dict(zip(COUNTINGS, fits, strict=True))
