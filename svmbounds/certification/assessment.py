"""Judging a user's own test rows: one rule for `certify`, `evaluate` and `svmbounds predict`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from . import report
from .freshness import SeenRows
from .intervals.requirements import Requirements, checked_requirements, verdicts
from .intervals.tabulation import evaluation_of, tabulate
from .measure_results import Measure, Measures, Verdict
from .measures.definitions import MEASURES
from .records import Record
from .report.origin import UNKNOWN, Origin
from .report.words import span
from .resampling.holdout import score_test_set
from .results import Findings, Score
from .sample import Sample, class_position, positive_class

_ASSUMPTION = "It assumes that these rows were drawn at random and played no part in the model."


@dataclass(frozen=True, repr=False)
class Assessment(Record):
    """How a fitted model does on labelled rows. Print it for the report.

    Attributes
    ----------
    score : Score
        The error, with its counts and its exact interval.
    metrics : Measures
        Sensitivity, AUC and the like by name.
    warnings : tuple of str
        What to know before quoting the numbers, or the certificate's.
    requirements : tuple of Verdict
        The outcome of each requirement that was stated.
    """

    score: Score
    metrics: Measures
    warnings: tuple[str, ...]
    requirements: tuple[Verdict, ...] = ()

    def to_text(self, origin: Origin = UNKNOWN) -> str:
        """Give the report that printing shows."""
        return report.assessment_text(
            self.score, self.metrics, self.warnings, self.requirements, origin
        )

    def __repr__(self) -> str:
        return report.printable(self.to_text())


def positive_of(classes: Any, positive: Any, saved: Findings | None) -> int | None:
    """Give the code of the class that is named, or else of the one that was certified."""
    if positive is None and saved and saved.metrics:
        positive = saved.metrics.positive
    chosen = None if positive is None else class_position(positive, classes, "positive")
    return positive_class(chosen, len(classes))


def assess(
    model: Any,
    rows: Sample,
    delta: float,
    saved: Findings | None,
    seen: SeenRows | None,
    *,
    positive: int | None,
    grouped: bool = False,
    whole: bool = True,
    caveat: str = "",
    require: Requirements = None,
) -> Assessment:
    """Test a model, and hold the result against its certificate, `saved`, if it has one.

    `seen`, `grouped` and `whole` are as for `score_test_set`.
    """
    requirements = checked_requirements(require, positive)
    held_out, warnings = score_test_set(model, rows, seen, grouped=grouped, whole=whole), []
    caveats = [_ASSUMPTION, caveat]
    if saved is not None:
        shares = {one.label: one.share for one in saved.classes}
        prevalence = shares if saved.reweighted else None
        held_out = held_out.compared_with(saved.interval, delta, prevalence)
        held_out = held_out.expecting_classes(shares).objecting(*saved.dependence)
        expected = {"error": Measure(saved.estimate, *saved.interval, "estimated", "")}
        if saved.metrics and positive == positive_of(held_out.classes, None, saved):
            expected |= saved.metrics
        found = evaluation_of(held_out, positive, prevalence).measures(delta, expected)
        warnings = list(contradictions(expected, found))
        if prevalence:
            caveats += [
                "The classes count as they occur here, not by the prevalence given to certify."
            ]
    evaluation = evaluation_of(held_out, positive)
    return Assessment(
        held_out.score(delta, caveat=" ".join(filter(None, caveats))),
        tabulate(evaluation, held_out.labels, delta),
        tuple(warnings),
        verdicts(requirements, evaluation, delta),
    )


def contradictions(expected: Mapping[str, Measure], found: Mapping[str, Measure]) -> Iterator[str]:
    """Warn of the measures whose interval on a test set does not meet the cross-validated one."""
    apart = []
    for name, of_folds in expected.items():
        one, other = found[name].interval, of_folds.interval
        if one and other and (one.low > other.high or other.low > one.high):
            title = MEASURES[name].title
            apart.append(f"its {title} is {span(name, *one)}, against {span(name, *other)}")
    if apart:
        others = [f"{len(apart) - 3} more measures differ too"] * (len(apart) > 4)
        yield (
            "The test set contradicts cross-validation: "
            f"{'; '.join([*apart[:3], *others] if others else apart)}. The test rows are not like "
            "the training rows, or one of the two is not a fresh, independent draw. Do not quote "
            "the cross-validated intervals for rows like them."
        )
