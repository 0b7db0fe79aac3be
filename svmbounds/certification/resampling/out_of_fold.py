"""Repeated cross-validation, down to what each fold's model predicts for each row."""

from collections import Counter
from contextlib import closing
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

    of_folds = _Models(count, len(sample))
    of_halves = _Models(len(held_out) - count, len(sample))
    refits = refit_without(model, sample, held_out, workers.n_jobs)
    results = track(refits, "cross-validation", len(held_out), show=workers.progress)
    # After an error the threads stop now, and not when that error is forgotten.
    with closing(refits), closing(results):
        for place, result in enumerate(results):
            if place >= count:
                # Half of the rows may be too few for a model, so any error is accepted there.
                of_halves.add(place - count, result)
            elif isinstance(result, Refit | FitRefusedError):
                of_folds.add(place, result)
            else:
                result.add_note("This happened in a fold of the cross-validation.")
                raise result

    uneven = sample.groups is not None or bool(np.bincount(sample.codes).min() < FOLDS)
    return OutOfFold(
        truth=sample.codes,
        folds=folds,
        fold_models=of_folds.predictions,
        refusals=tuple(of_folds.refusals),
        halves=held_out_part(of_halves.predictions, half, uneven) if of_halves.trained else None,
        selected=of_folds.shares_selected,
        uneven=uneven,
    )


def predict_common_rows(model: Any, sample: Sample) -> Predictions:
    """Give the predictions of the model trained on all rows, laid out as one fold model's."""
    common = common_rows(len(sample))
    X = sample.X if common.all() else sample.take(np.flatnonzero(common)).X
    final = _Models(1, len(sample))
    final.add(0, Refit(predict(model, X, sample.answer_classes), common))
    return final.predictions


class _Models:
    """Lays refits along a new first axis as they arrive, so that no answer is held twice."""

    def __init__(self, models: int, rows: int) -> None:
        self.refusals: list[ValueError] = []
        self.trained = 0
        self._codes = np.full((models, rows), -1, dtype=np.intp)
        self._values: dict[str, Floats] = {}
        self._selected: Counter[str] = Counter()

    def add(self, place: int, refit: Refit | ValueError) -> None:
        if isinstance(refit, ValueError):
            self.refusals.append(refit)
            return
        self.trained += 1
        self._selected.update(refit.selected)
        self._codes[place, refit.rows] = refit.predictions.codes
        for name in ("scores", "probabilities", "sets"):
            values = getattr(refit.predictions, name)
            if values is None:
                continue
            if name not in self._values:
                self._values[name] = np.full((*self._codes.shape, *values.shape[1:]), np.nan)
            self._values[name][place, refit.rows] = values

    @property
    def predictions(self) -> Predictions:
        scores, probabilities = self._values.get("scores"), self._values.get("probabilities")
        return Predictions(self._codes, scores, probabilities, sets=self._values.get("sets"))

    @property
    def shares_selected(self) -> dict[str, float]:
        """The share of the trained models that kept each feature, most often first."""
        return {name: times / self.trained for name, times in self._selected.most_common()}
