"""Find dependence by its effect: the error rises once related rows are held out together."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from svmbounds.certification.held_out.cross_validation import CrossValidation
from svmbounds.certification.intervals.evaluation import Evaluation
from svmbounds.certification.models.refit import model_for_folds, quiet_searches
from svmbounds.certification.resampling.fold_models import Refit, refit_without
from svmbounds.certification.resampling.out_of_fold import assign_folds
from svmbounds.certification.resampling.workers import Workers
from svmbounds.certification.sample import Indices, Sample

from . import signs
from .runs import Runs, ways_to_cut
from .signs import Sign
from .subjects import Subjects, likeliest_subjects, possible_subjects, subjects_of_neighbours

_FOLDS = 5
_MANY_RUNS = 10
# These do not follow the caller's δ, so that asking for less confidence raises no more alarms.
_DELTA = 0.05
_DELTA_OF_CHANCE = 0.001


class _Suspect(NamedTuple):
    """Groups that may be related: a column's `subjects`, or runs. None means equal blocks."""

    groups: Indices | None
    subjects: Subjects | None = None


class _Error(NamedTuple):
    error: float
    standard_error: float


@dataclass(frozen=True)
class _Trial:
    """Cross-validates a model's settings again, in folds that keep related rows together."""

    model: Any
    sample: Sample
    workers: Workers

    def errors(self, groupings: list[Indices | None], count: int) -> Iterator[_Error]:
        """Give the error in `count` folds of whole groups. None stands for consecutive rows."""
        if not groupings:
            return
        held_out = []
        for groups in groupings:
            folds = self._folds(groups, count)
            held_out += [folds == fold for fold in range(count)]
        with quiet_searches():
            refits = list(refit_without(self.model, self.sample, held_out, self.workers.n_jobs))
        for place, groups in enumerate(groupings):
            own = slice(place * count, (place + 1) * count)
            yield self._error(held_out[own], refits[own], groups)

    def _folds(self, groups: Indices | None, count: int) -> Indices:
        if groups is not None:
            grouped = replace(self.sample, groups=groups)
            return np.asarray(assign_folds(grouped, 1, np.random.default_rng(0), count)[0])
        # Within each class, since many files are sorted by it.
        classes = self.sample.codes
        place_in_class = pd.Series(classes).groupby(classes).cumcount().to_numpy()
        return np.asarray(count * place_in_class // np.bincount(classes)[classes])

    def _error(
        self, held_out: list[Any], refits: list[Refit | ValueError], groups: Indices | None
    ) -> _Error:
        classes = self.sample.codes
        wrong = np.full(len(classes), np.nan)
        for rows, refit in zip(held_out, refits, strict=True):
            if isinstance(refit, Refit):
                answers = np.full(len(classes), -1)
                answers[refit.rows] = refit.predictions.codes
                # No model can answer a class that lies wholly in its fold.
                tested = rows & np.isin(classes, classes[~rows])
                wrong[tested] = (answers != classes)[tested]
        tested = ~np.isnan(wrong)
        if not tested.any():
            return _Error(0.0, 0.0)
        units = (self.sample.units if groups is None else groups)[tested]
        error = wrong[tested].mean()
        spread = np.linalg.norm(np.bincount(units, wrong[tested] - error)) / len(units)
        return _Error(float(error), float(spread))


def sign_in_the_folds(
    model: Any,
    folds: CrossValidation,
    identifiers: Mapping[str, Any],
    workers: Workers,
    *,
    in_order: bool,
) -> Sign | None:
    """Cross-validate again with stricter folds, and report an error clearly above the interval."""
    sample = folds.sample
    trial = _Trial(model_for_folds(model), sample, workers)
    at_random = Evaluation.of_folds(folds).estimator("error")
    candidates = possible_subjects(sample, identifiers)
    likeliest = likeliest_subjects(candidates, sample)
    suspects = [_Suspect(subjects.codes, subjects) for subjects in likeliest]
    ways = ways_to_cut(sample) if in_order else []
    if in_order:
        suspects.append(_Suspect(None))
    # Equal blocks cut through subjects, which hides much of the rise where those are few.
    if ways and ways[0].are_clear:
        suspects.append(_Suspect(ways[0].codes))
    confirmed = _raising_the_error(trial, suspects, at_random.interval(_DELTA).high)

    if confirmed:
        # A column comes before the order of the rows, since it says exactly which belong together.
        suspect, error = max(confirmed, key=lambda entry: (bool(entry[0].subjects), entry[1]))
        if suspect.subjects:
            return signs.of_subjects_that_raise_the_error(
                suspect.subjects, error, at_random.estimate
            )
        return signs.of_runs(_strictest_runs(trial, ways, error), error, at_random.estimate)

    shares = folds.answers.confusion / folds.answers.confusion.sum()
    of_guessing = float(1 - shares.sum(axis=0) @ shares.sum(axis=1))
    if at_random.interval(_DELTA_OF_CHANCE).low > of_guessing:
        pairs = subjects_of_neighbours(candidates, sample)
        return signs.of_pairs(pairs, at_random.estimate, of_guessing)
    return None


def _raising_the_error(
    trial: _Trial, suspects: list[_Suspect], limit: float
) -> list[tuple[_Suspect, float]]:
    """Keep the suspects whose error is clearly above `limit`, each with that error."""
    # Halves are harder still and far cheaper, so what passes with them is tried no further.
    for count in (2, _FOLDS):
        results = trial.errors([suspect.groups for suspect in suspects], count)
        confirmed = []
        for suspect, result in zip(suspects, results, strict=True):
            # Hiding a feature's values from training costs accuracy in itself.
            standard_errors = 2 if suspect.subjects and suspect.subjects.is_feature else 1
            if result.error - standard_errors * result.standard_error > limit:
                confirmed.append((suspect, result.error))
        suspects = [suspect for suspect, _ in confirmed]
    return confirmed


def _strictest_runs(trial: _Trial, ways: list[Runs], alarm: float) -> Indices | None:
    """A cut through a subject lets its rows leak, so take the cuts that give the highest error.

    Shorter runs give a narrower interval, so they are kept if their error comes near the highest.
    `alarm` is the error that raised the doubt.
    """
    if not ways:
        return None
    results = list(trial.errors([runs.codes for runs in ways], _FOLDS))
    highest = _Error(alarm, 0.0)
    for runs, result in zip(ways, results, strict=True):
        # A few long runs can hide whole kinds of row from training, so they set no standard.
        if runs.are_clear or runs.codes.max() + 1 >= _MANY_RUNS:
            highest = max(highest, result)
    for runs, result in zip(ways, results, strict=True):
        tolerance = result.standard_error
        if runs.are_clear:  # Only a significant rise shows that they are parts of larger ones.
            tolerance = 2 * np.hypot(result.standard_error, highest.standard_error)
        if result.error + tolerance >= highest.error:
            return runs.codes
    return ways[results.index(max(results))].codes
