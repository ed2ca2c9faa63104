"""The job that works out an analysis, from the inputs that were copied when it was asked for."""

import gzip
import json
from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from typing import Any

import harmonizer
from assessment import store
from assessment.jobs.building import method_of
from assessment.jobs.queueing import Commit, updating
from assessment.jobs.reading import read_for
from assessment.loading import has_learnt_from, open_annotations, open_corpus, open_runs
from assessment.models import Analysis, Release, Submission
from harmonizer import Annotations, stored
from harmonizer.analysis.gold import MERGED, named_gold
from harmonizer.analysis.totum_table import TotumTable
from harmonizer.core.runs import run_label
from harmonizer.corpus import Progress
from harmonizer.evaluation.examples import mask_of, within

Kind = Analysis.Kind


def analyse(analysis: Analysis, progress: Progress) -> Commit:
    work = _Work(analysis, progress)
    with store.scratch() as folder:
        if analysis.kind == Kind.TOTUM_TABLE:
            table = TotumTable(work.runs, work.layers("train", "test").values(), work.words)
            with gzip.open(folder / "result", "wb", compresslevel=6) as file:
                file.writelines(table.chunks(progress))
            summary: dict[str, Any] = table.summary
        else:
            result = work.result()
            (folder / "result").write_text(json.dumps(result.as_dict()))
            summary = _summary(analysis, result)
        digest = store.keep(folder / "result").sha256
    return updating(analysis, state=Analysis.State.DONE, sha256=digest, summary=summary)


def _summary(analysis: Analysis, result: harmonizer.Analysis) -> dict[str, Any]:
    """Rows by run, under the key `run<id>`."""
    if analysis.kind not in (Kind.SCREEN, Kind.OWN_VOTE):
        return {}
    ids = {(run["team"], run["name"]): run["submission"] for run in analysis.inputs["runs"]}
    by_run, metric = defaultdict[str, list[Any]](list), analysis.round.metric
    for row in result["flags" if analysis.kind == Kind.SCREEN else "scores"]:
        if row.get("match", metric) == metric:
            by_run[f"run{ids[row['team'], row['run']]}"].append(row)
    return by_run


class _Work:
    def __init__(self, analysis: Analysis, progress: Progress) -> None:
        self._analysis, self._round, self._progress = analysis, analysis.round, progress
        self._corpus, self.words = open_corpus(analysis.round.corpus), analysis.round.trimmed_words
        self._options: dict[str, Any] = {"stop_words": self.words, "progress": progress}
        self._releases: dict[str, Release] = {}

    @cached_property
    def runs(self) -> list[harmonizer.Run]:
        return open_runs(self._analysis.inputs["runs"], self._corpus)

    def layers(self, *roles: str) -> dict[str, Annotations]:
        listed = (layer for role in roles for layer in self._analysis.inputs.get(role, ()))
        return {layer["name"]: open_annotations(self._record(layer), self._corpus) for layer in listed}

    def _record(self, layer: dict[str, Any]) -> Any:
        if "release" in layer:
            release = self._releases[layer["name"]] = Release.objects.get(pk=layer["release"])
            return release.stored
        return layer.get("stored") or Submission.objects.get(pk=layer["submission"]).stored

    def _one(self, role: str) -> Any:
        return next(iter(self.layers(role).values()), None)

    def result(self) -> harmonizer.Analysis:
        found = self._found()
        if self._analysis.kind == Kind.GOLD_SCORES or (reference := self._one("reference")) is None:
            return found
        measured = self.layers("first", "second").keys() & self._releases.keys()
        flattered = sorted(name for name in measured if has_learnt_from(self._releases[name], reference))
        notes = (f"{name} was trained on some of these documents, which flatters it." for name in flattered)
        return replace(found, notes=(*found.notes, *notes))

    def _found(self) -> harmonizer.Analysis:
        options, one, layers = self._options, self._one, self.layers
        match self._analysis.kind:
            case Kind.SCREEN:
                return harmonizer.screen(self.runs, reference=self._copyable_reference(), **options)
            case Kind.COMPARE:
                gold: Any = {"train_gold": layers("train"), "test_gold": layers("test")}
                return harmonizer.compare_methods(self.runs, **gold, **options)
            case Kind.GOLD_SCORES:
                return self._gold_scores()
            case Kind.OWN_VOTE if release := self._analysis.release:
                return self._own_vote(release)
            case Kind.PAIRWISE:
                return harmonizer.pairwise(self.runs, **options)
            case Kind.TRIMMING:
                return harmonizer.trimming_effect(self._untrimmed_runs(), **options)
            case Kind.PHRASES:
                return harmonizer.phrase_compliance(self.runs, self._phrases(), **options)
            case Kind.CONTRIBUTIONS:
                return harmonizer.contributions(self.runs, **options)
            case Kind.MENTIONS:
                return harmonizer.mention_statistics(layers("first"), **options)
            case Kind.DIFF:
                return harmonizer.diff(one("first"), one("second"), gold=one("reference"), **options)
            case Kind.INTERVAL:
                return harmonizer.interval(one("first"), one("reference"), **options)
            case Kind.PAIRED_TEST:
                return harmonizer.paired_test(one("first"), one("second"), one("reference"), **options)
            case Kind.MANN_WHITNEY:
                return harmonizer.mann_whitney(layers("first"), layers("second"), one("reference"), **options)
            case Kind.CONCEPTS:
                return harmonizer.concept_scores(one("first"), one("reference"), **options)
        raise ValueError(f"Analysis {self._analysis.pk} lacks the inputs that its kind needs.")

    def _copyable_reference(self) -> Annotations | None:
        """A copy of the public part would not stand out against the whole."""
        if (reference := self._one("reference")) is None:
            return None
        return within(reference, range(self._round.public_documents or len(self._corpus)))

    def _gold_scores(self) -> harmonizer.Analysis:
        layers = {str(run): run.annotations for run in self.runs} | self.layers("releases")
        gold = named_gold(self.layers("test", "train"))
        found = harmonizer.gold_scores(layers, gold, **self._options)
        seen = {
            (name, other)
            for name, release in self._releases.items()
            for title, truth in gold.items()
            if has_learnt_from(release, truth)
            for other in (title, MERGED)
        }
        rows = [row for row in found["scores"] if (row["name"], row["gold"]) not in seen]
        notes = ("A release is not scored on gold that it was trained on.",) * bool(seen)
        return replace(found, tables={"scores": rows}, notes=notes)

    def _own_vote(self, release: Release) -> harmonizer.Analysis:
        gold = [open_annotations(record, self._corpus) for record in release.training_gold]
        # As in the reports: on the hidden part, if there is one.
        scored = mask_of(self._corpus, range(self._round.public_documents or 0, len(self._corpus)))
        method = method_of(release)
        return harmonizer.own_vote(self.runs, method=method, gold=gold, _scored=scored, **self._options)

    def _untrimmed_runs(self) -> dict[str, Annotations]:
        """The stored spans are trimmed already, so the uploads are read again."""
        layers = {}
        for done, run in enumerate(listed := self._analysis.inputs["runs"]):
            self._progress(done, len(listed))
            upload = Submission.objects.get(pk=run["submission"])
            whole = read_for(self._round, upload.sha256, upload.groups, format=upload.format, trim=False)[0]
            layers[run_label(run["team"], run["name"])] = self._set_aside(whole)
        return layers

    def _set_aside(self, layer: Annotations) -> Annotations:
        """Out of memory, since there may be many."""
        with store.staged() as files:
            record = stored.save_annotations(layer, files)
        return open_annotations(record, self._corpus)

    def _phrases(self) -> Annotations:
        source = self._analysis.inputs["phrases"]
        if "model" in source:
            return harmonizer.find_phrases(self._corpus, model=source["model"], progress=self._progress)
        with store.as_path(source["sha256"]) as path:
            return harmonizer.read_phrases(path, self._corpus)
