"""Repeated cross-validation, down to what each fold's model predicts for each row."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from svmbounds.bounds.interval import Floats
from svmbounds.certification.held_out.out_of_fold import (
    FOLDS,
    OutOfFold,
    common_rows,
    held_out_part,
)
from svmbounds.certification.measures.predictions import Predictions
from svmbounds.certification.models.predictions import predict
from svmbounds.certification.sample import Indices, Sample
from svmbounds.progress import track
from svmbounds.svm.errors import FitRefusedError

from .fold_models import Mask, Refit, refit_without
from .workers import Workers


def assign_folds(
    sample: Sample, repeats: int, rng: np.random.Generator, count: int = FOLDS
) -> Indices:
    """Give each row's fold in each repeat, with groups whole and classes spread evenly."""
    units = sample.unit_count
    unit_classes = np.empty(units, dtype=np.intp)
    # In order of appearance, so that the classes' names change nothing.
    unit_classes[sample.units] = pd.factorize(sample.codes)[0]
    folds = np.empty((repeats, units), dtype=np.intp)
    for repeat in folds:
        repeat[np.lexsort((rng.random(units), unit_classes))] = np.arange(units) % count
    return folds[:, sample.units]


def predict_out_of_fold(
    model: Any,
    sample: Sample,
    folds: Indices,
    workers: Workers,
    *,
    halves: bool = False,
    usable: Mask | None = None,
) -> OutOfFold:
    """Refit `model` without each fold in turn and, if `halves`, without each half of the rows.

    A fold whose fit is refused is left out. Any other error in a fold is raised. No model is
    trained on a row that is not `usable`.
    """
    held_out = [repeat == fold for repeat in folds for fold in range(folds.max() + 1)]
    count = len(held_out)
    half = folds[:1] % 2
    if halves:
        held_out += [half[0] == 0, half[0] == 1]

    if usable is not None:
        held_out = [rows | ~usable for rows in held_out]

    results: list[Refit | ValueError] = []
    refits = refit_without(model, sample, held_out, workers.n_jobs)
    for result in track(refits, "cross-validation", len(held_out), show=workers.progress):
        # Half of the rows may simply be too few for a model, so any error is accepted there.
        if len(results) < count and not isinstance(result, Refit | FitRefusedError):
            refits.close()  # The other threads stop now, and not when the error is forgotten.
            result.add_note("This happened in a fold of the cross-validation.")
            raise result
        results.append(result)

    of_folds = results[:count]
    of_halves = results[count:]
    trained = [result for result in of_folds if isinstance(result, Refit)]
    selected = Counter(name for refit in trained for name in refit.selected)
    has_halves = halves and any(isinstance(result, Refit) for result in of_halves)
    uneven = sample.groups is not None or bool(np.bincount(sample.codes).min() < FOLDS)
    return OutOfFold(
        truth=sample.codes,
        folds=folds,
        fold_models=_stacked(of_folds, len(sample)),
        refusals=tuple(result for result in of_folds if isinstance(result, ValueError)),
        halves=held_out_part(_stacked(of_halves, len(sample)), half, uneven)
        if has_halves
        else None,
        selected={name: times / len(trained) for name, times in selected.most_common()},
        uneven=uneven,
    )


def predict_common_rows(model: Any, sample: Sample) -> Predictions:
    """Give the predictions of the model trained on all rows, laid out as one fold model's."""
    common = common_rows(len(sample))
    X = sample.X if common.all() else sample.take(np.flatnonzero(common)).X
    return _stacked([Refit(predict(model, X, sample.answer_classes), common)], len(sample))


def _stacked(results: Sequence[Refit | ValueError], rows: int) -> Predictions:
    """Put the models along a new first axis."""
    made = [(place, result) for place, result in enumerate(results) if isinstance(result, Refit)]
    codes = np.full((len(results), rows), -1, dtype=np.intp)
    for place, refit in made:
        codes[place, refit.rows] = refit.predictions.codes

    def stack(name: str) -> Floats | None:
        stacked = None
        for place, refit in made:
            if (array := getattr(refit.predictions, name)) is not None:
                if stacked is None:
                    stacked = np.full((*codes.shape, *array.shape[1:]), np.nan)
                stacked[place, refit.rows] = array
        return stacked

    return Predictions(codes, stack("scores"), stack("probabilities"), sets=stack("sets"))
