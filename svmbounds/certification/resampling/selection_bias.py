"""How much a search flatters its winner.

The method is the bootstrap bias correction of Tsamardinos, Greasidou and Borboudakis: resample
the out-of-fold predictions, pick the winner on each resample, and score it on the rows left out.
"""

from typing import Any

import numpy as np
from sklearn.base import clone

from svmbounds.bounds.interval import Floats
from svmbounds.certification.held_out.optimism import Optimism
from svmbounds.certification.measures.answers import Answers, UnavailableError
from svmbounds.certification.measures.definitions import MEASURES, aimed_at
from svmbounds.certification.measures.predictions import Predictions
from svmbounds.certification.sample import Indices, Sample
from svmbounds.progress import track
from svmbounds.remedies import option, remedy
from svmbounds.svm.errors import FitRefusedError
from svmbounds.svm.introspection import last_step, scoring_of, with_last_step
from svmbounds.svm.scoring import LOG_LOSS

from .out_of_fold import assign_folds, predict_out_of_fold
from .workers import Workers

_RESAMPLES = 300


def measure_optimism(
    model: Any, sample: Sample, rng: np.random.Generator, workers: Workers, positive: int | None
) -> Optimism:
    """Measure the search that a model fitted on `sample` ends in."""
    search = last_step(model)
    if hasattr(search, "out_of_fold_predictions_"):
        candidates = _kept_predictions(search, len(sample))
        searched = len(search.search_rows_)
    else:
        candidates = _retry_candidates(model, sample, rng, workers)
        searched = len(sample)

    # A splitter may leave rows untested, and a setting may have failed.
    tested = (candidates.codes >= 0).any(axis=0)
    complete = (candidates.codes[:, tested] >= 0).all(axis=1)
    if not tested.any() or not complete.any():
        raise FitRefusedError(
            "No setting of the search could be trained in every fold, so its optimism cannot be "
            "measured."
            + remedy("repeat the search inside each fold with " + option("nested", True))
        )
    candidates = candidates.map(lambda array: array[complete])
    scoring = scoring_of(search)
    if scoring == LOG_LOSS and hasattr(search, "out_of_fold_losses_"):
        criterion = _on_all_rows(search.out_of_fold_losses_, search, len(sample))[complete]
    else:
        answers = Answers(sample.codes, candidates, len(sample.classes), positive)
        criterion = _criterion(scoring, answers)
    criterion = criterion[:, tested]
    left_out = np.zeros(candidates.codes.shape)
    left_out[:, tested] = _pick_on_resamples(criterion, sample.units[tested], rng)
    best = _first_best(criterion.sum(axis=1))
    kept = np.r_[best, np.setdiff1d(np.flatnonzero(left_out.any(axis=1)), best)]
    picked = candidates.map(lambda array: array[kept])
    return Optimism(picked, left_out[kept], searched / len(sample), aimed_at(scoring))


def _kept_predictions(search: Any, rows: int) -> Predictions:
    probabilities = getattr(search, "out_of_fold_probabilities_", None)
    kept = Predictions(search.out_of_fold_predictions_, search.out_of_fold_scores_, probabilities)
    return kept.map(lambda by_setting: _on_all_rows(by_setting, search, rows))


def _on_all_rows(by_setting: Any, search: Any, rows: int) -> Any:
    """Spread what our own search kept over all the rows, of which it may have seen a subsample."""
    missing = np.nan if by_setting.dtype.kind == "f" else -1
    whole = np.full((len(by_setting), rows, *by_setting.shape[2:]), missing)
    whole[:, search.search_rows_] = by_setting
    return whole


def _retry_candidates(
    model: Any, sample: Sample, rng: np.random.Generator, workers: Workers
) -> Predictions:
    """Cross-validate each setting again, since scikit-learn's searches keep no predictions."""
    search = last_step(model)
    folds = assign_folds(sample, 1, rng)
    by_setting = []
    for settings in track(
        search.cv_results_["params"], "settings", unit="setting", show=workers.progress
    ):
        candidate = clone(search.estimator).set_params(**clone(settings, safe=False))
        candidate = with_last_step(model, candidate)
        try:
            outcome = predict_out_of_fold(candidate, sample, folds, Workers(workers.n_jobs))
        except ValueError:
            # A grid may hold settings that cannot be trained; the search warned of those itself.
            if _some_settings_failed(search):
                continue
            raise
        by_setting.append(outcome.predictions)
    codes = np.array([each.codes[0] for each in by_setting]).reshape(-1, len(sample))
    scores = _stacked([each.scores for each in by_setting])
    return Predictions(codes, scores, _stacked([each.probabilities for each in by_setting]))


def _stacked(arrays: list[Any]) -> Floats | None:
    if not arrays or any(array is None for array in arrays):
        return None
    return np.concatenate(arrays)


def _some_settings_failed(search: Any) -> bool:
    results = search.cv_results_.items()
    return any(np.isnan(means).any() for name, means in results if name.startswith("mean_test_"))


def _criterion(scoring: str, answers: Answers) -> Floats:
    """By setting and row, a loss whose sum ranks the settings as `scoring` does."""
    candidates = answers.predictions
    aim = MEASURES[aimed_at(scoring)]
    if scoring == LOG_LOSS and candidates.probabilities is not None:
        of_truth = candidates.probabilities[:, np.arange(len(answers.truth)), answers.truth]
        return np.asarray(-np.log(of_truth.clip(np.finfo(float).eps)))
    try:
        return aim.compute(aim.suited(answers)).of_rows(candidates)
    except UnavailableError:
        return MEASURES["error"].compute(answers).of_rows(candidates)


def _first_best(totals: Floats) -> int:
    """Settings that tie are told apart by their order, and not by rounding."""
    return int(totals.round(8).argmin())


def _pick_on_resamples(criterion: Floats, units: Indices, rng: np.random.Generator) -> Floats:
    units = np.unique(units, return_inverse=True)[1]
    count = units.max() + 1
    left_out = np.zeros(criterion.shape)
    for draws in (rng.integers(count, size=count) for _ in range(_RESAMPLES)):
        times = np.bincount(draws, minlength=count)[units]
        left_out[_first_best(criterion @ times)] += times == 0
    return left_out
