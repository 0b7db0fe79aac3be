"""The refits behind every cross-validated interval on the model trained on all rows."""

from typing import Any

import numpy as np

from svmbounds.certification.held_out.cross_validation import CrossValidation
from svmbounds.certification.held_out.out_of_fold import FOLDS
from svmbounds.certification.models.refit import (
    ends_in_a_search,
    fit_clone,
    has_lost_its_search,
    is_fitted,
    model_for_folds,
    quiet_searches,
)
from svmbounds.certification.sample import Indices, Sample
from svmbounds.progress import stage

from .fold_models import Mask, prepares_once
from .out_of_fold import assign_folds, predict_common_rows, predict_out_of_fold
from .selection_bias import measure_optimism
from .thin_margin import distance_to_refusal
from .workers import Workers

# With more independent rows than this, a third repeat hardly narrows an interval.
_ROWS_FOR_TWO_REPEATS = 1000
# With more than this, four folds leave so much to learn from that ten would do no better.
_ROWS_FOR_FOUR_FOLDS = 10_000


def cross_validate(
    model: Any,
    sample: Sample,
    rng: np.random.Generator,
    workers: Workers,
    nested: bool = False,
    *,
    folds: Indices | None = None,
    positive: int | None = None,
    usable: Mask | None = None,
) -> CrossValidation:
    """Run the refits, on new folds or on another model's `folds`.

    `model` must be unfitted, or fitted on `sample`. If only some rows are `usable` for training, it
    must be fitted on those, and have no search.
    """
    searches = ends_in_a_search(model)
    nested = (nested and searches) or has_lost_its_search(model)
    if folds is None:
        repeats, count = _repeats_and_folds(sample, nested)
        folds = assign_folds(sample, repeats, rng, count)
    with quiet_searches():
        with stage("training", show=workers.progress):
            if not is_fitted(model):
                model = fit_clone(model, sample)
            final = predict_common_rows(model, sample)
            distance = distance_to_refusal(model, sample)

        refitted = model_for_folds(model, nested=nested)
        out_of_fold = predict_out_of_fold(
            refitted, sample, folds, workers, halves=True, usable=usable
        )
        if np.isnan(out_of_fold.wrong).mean() > 2 / 3:
            refusal = out_of_fold.refusals[0]
            refusal.add_note("This happened in most folds of the cross-validation.")
            raise refusal

        optimism = None
        if searches and not nested:
            optimism = measure_optimism(model, sample, rng, workers, positive)
    prepared_once = prepares_once(refitted, sample)
    return CrossValidation(
        sample, positive, out_of_fold, final, optimism, nested, distance, prepared_once
    )


def work_of_folds(sample: Sample, nested: bool) -> float:
    """Count the folds' refits in fits of all the rows. A fit's time goes with its rows squared."""
    repeats, count = _repeats_and_folds(sample, nested)
    return repeats * count * (1 - 1 / count) ** 2


def _repeats_and_folds(sample: Sample, nested: bool) -> tuple[int, int]:
    repeats = 2 if sample.unit_count > _ROWS_FOR_TWO_REPEATS else 3
    count = 4 if sample.unit_count > _ROWS_FOR_FOUR_FOLDS else FOLDS
    return 1 if nested else repeats, count
