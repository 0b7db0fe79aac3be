"""Try recipes at one ν after another, and judge each by its out-of-fold probabilities."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from operator import call
from typing import Any, NamedTuple

import numpy as np

from svmbounds._core.arrays import Floats, Reals
from svmbounds.progress import Stage
from svmbounds.svm.errors import FitRefusedError, SingleClassError
from svmbounds.svm.folds.fit import FoldFit, FoldFits
from svmbounds.svm.threads import Threads, repays_threads, stop_if_abandoned

from . import recipes
from .calibration import HeldOutFold, calibrate
from .folds import SplitRows, each_fit
from .recipe_folds import Families, RecipeFolds
from .recipes import LARGE_NUS, SMALL_NUS, Recipe
from .rows import held_out_counts

# Small values of ν are the slow ones. They are skipped if the loss of all the rows has risen by
# this much along the large ones.
_CLEAR_RISE = 1.0
# At any ν, a rise beyond both of these shows that the recipe is past its best.
_SURE_STANDARD_ERRORS = 3.0
_LEAST_SURE_RISE = 10.0


@dataclass(frozen=True)
class Trial:
    """One recipe at one ν. The arrays go by held-out row, and are for rows like those."""

    recipe: Recipe
    nu: float
    gamma: float
    handicap: float
    log_probabilities: Reals
    losses: Floats  # 0 where the fold's model did not know the row's class
    total_loss: float


class _Attempt(NamedTuple):
    """A recipe that is to be tried.

    The `paths` that fit its folds can be read only once, so that their matrices go when it is done.
    """

    recipe: Recipe
    gamma: float
    paths: Iterator[FoldFits]


class RecipeSearch:
    """Runs the trials for `model`, an `AutoSVC`."""

    def __init__(self, model: Any, rows: SplitRows) -> None:
        self._model = model
        self._rows = rows
        columns = min(rows.X.shape[1], model.select or rows.X.shape[1])
        self.favourite = recipes.favourite_recipe(model.favourite, columns, model.scale)
        self.counts, self.class_counts = held_out_counts(rows.held_out, rows.codes, rows.counts)
        self._families = Families(model, rows)
        # By relevance and kernel, the folds and the mean distance between rows.
        self._folds: dict[tuple[str | None, str], tuple[RecipeFolds, float]] = {}

    def run(self, progress: Stage) -> list[Trial]:
        """Try the favourite and its first rivals, then a narrow one and a leader's neighbours."""
        trials: list[Trial] = []
        untried = list(dict.fromkeys([self.favourite, *recipes.first_rivals()]))
        is_large = repays_threads(self._rows.X.shape, len(self.class_counts))
        with Threads(self._model.n_jobs if is_large else None) as threads:
            while untried:
                attempts = [self._attempt(recipe, threads) for recipe in untried]
                go_down = partial(self._try, earlier=tuple(trials), progress=progress)
                for of_recipe in threads.each(go_down, attempts):
                    trials += of_recipe
                leader = min(trials, key=_total_loss).recipe
                tried = {trial.recipe for trial in trials}
                wanted = dict.fromkeys([recipes.narrow_rival(), *recipes.neighbours(leader)])
                untried = [recipe for recipe in wanted if recipe not in tried]
        return trials

    def _attempt(self, recipe: Recipe, threads: Threads) -> _Attempt:
        family = recipe.relevance, recipe.kernel
        if family not in self._folds:
            folds = self._families.folds(recipe.kernel, recipe.relevance)
            self._folds[family] = folds, folds.mean_distance()
        folds, mean_distance = self._folds[family]
        gamma = float(f"{recipe.relative_gamma / mean_distance:.3g}")
        jobs = folds.at(gamma)
        if len(jobs) == 1:
            return _Attempt(recipe, gamma, map(call, jobs))
        # A matrix for each fold would keep the other recipes waiting, so the threads share those.
        return _Attempt(recipe, gamma, iter(threads.each(call, jobs)))

    def _try(self, attempt: _Attempt, earlier: Sequence[Trial], progress: Stage) -> list[Trial]:
        """Go down the values of ν, for as long as every fold converges and the loss may fall."""
        recipe, gamma = attempt.recipe, attempt.gamma
        paths = list(attempt.paths)
        trials: list[Trial] = []
        for nu in (*LARGE_NUS, *SMALL_NUS):
            stop_if_abandoned()
            losses = [trial.total_loss for trial in trials]
            if nu == SMALL_NUS[0] and losses[-1] - min(losses) >= _CLEAR_RISE:
                break
            fits = []
            for fit in each_fit(paths, nu):
                # At the largest ν a failed fold counts as having no model, so there is a trial.
                if trials and _has_failed(fit):
                    return trials
                fits.append(fit if isinstance(fit, FoldFit) else None)
            trials.append(self._trial(recipe, nu, gamma, fits))
            progress.update(1)
            if self._is_surely_worse(trials[-1], min(trials, key=_total_loss)):
                break
            if nu == LARGE_NUS[0] and self._is_too_narrow(trials[0], earlier):
                break
        return trials

    def _is_too_narrow(self, trial: Trial, earlier: Sequence[Trial]) -> bool:
        """A small ν helps a wide kernel more than a narrow one, which then never catches up."""
        rivals = [other for other in earlier if other.nu == trial.nu]
        return trial.recipe.is_narrow and self._is_surely_worse(trial, min(rivals, key=_total_loss))

    def _is_surely_worse(self, trial: Trial, best: Trial) -> bool:
        """Compare two trials row by row, as a paired test does."""
        counts = self.counts[self._rows.held_out]
        rise = trial.total_loss - best.total_loss
        deviations = trial.losses - best.losses - rise / counts.sum()
        standard_error = np.sqrt(counts @ deviations**2)
        return bool(rise > max(_SURE_STANDARD_ERRORS * standard_error, _LEAST_SURE_RISE))

    def _trial(self, recipe: Recipe, nu: float, gamma: float, fits: list[FoldFit | None]) -> Trial:
        rows = self._rows
        folds = [HeldOutFold(test, fit) for (_, test), fit in zip(rows.splits, fits, strict=True)]
        calibration, logs = calibrate(folds, rows.codes, self.counts, self.class_counts)
        held_out = rows.held_out
        of_truth = logs[np.arange(len(logs)), rows.codes[held_out]]
        losses = np.where(np.isfinite(of_truth), -of_truth, 0.0)
        handicap = recipes.handicap(nu, is_favourite=recipe == self.favourite)
        # A flat trial has the loss of the classes' shares, which owes nothing to luck.
        if calibration.is_flat:
            handicap = 0.0
        return Trial(
            recipe,
            nu,
            gamma,
            handicap=handicap,
            log_probabilities=logs.astype(np.float32),
            losses=losses,
            total_loss=float(losses @ self.counts[held_out]),
        )


def _total_loss(trial: Trial) -> float:
    return trial.total_loss


def _has_failed(fit: FoldFit | FitRefusedError) -> bool:
    """A fold with one class has no model at any ν, which says nothing about this one."""
    if isinstance(fit, FoldFit):
        return not fit.converged
    return not isinstance(fit, SingleClassError)
