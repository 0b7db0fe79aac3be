"""The search of `kernel="auto"`: over kernels, scalings and ν, judged by calibrated probabilities.

On a small table the best of many settings is mostly the luckiest. So one recipe, which did best on
average over many real tables, is the favourite, and another must clearly beat it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import combinations
from typing import NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.metrics import get_scorer

from svmbounds._core.arrays import Floats, Indices, Reals
from svmbounds.progress import Stage
from svmbounds.svm.calibrated import CalibratedNuSVC, decide
from svmbounds.svm.kernels.distances import distances
from svmbounds.svm.kernels.facts import kernel_facts
from svmbounds.svm.kernels.kernel import Kernel
from svmbounds.svm.kernels.stored import GramFamily, Layout
from svmbounds.svm.matrices import Matrix, as_rows
from svmbounds.svm.probabilities import fit_sigmoids, log_probabilities
from svmbounds.svm.relevance import RelevanceScaler
from svmbounds.svm.selection import FeatureSelector
from svmbounds.svm.threads import Threads
from svmbounds.svm.validation import Labels

from .cold_folds import training_labels
from .fold_fitter import apply_scorer
from .fold_scorer import Cell
from .nu_paths import NuPaths
from .scoring import FAST_SCORINGS, LOG_LOSS, Scoring
from .splits import SearchData
from .trials import Trial, TrialRecord

_LARGE_NUS, _SMALL_NUS = (0.9, 0.8, 0.65, 0.5), (0.35, 0.2, 0.1, 0.04)
# γ times the mean distance between rows. The first Gaussian is all but linear, as spectra need.
_FAVOURITE_GAMMAS = {"laplacian": 0.3, "rbf": 0.5}
_GAUSSIAN_GAMMAS = (1 / 64, 1 / 8, 0.5, 2.0, 8.0, 32.0, 128.0, 512.0)
# These three are in the log likelihood of all the rows.
_RIVAL_HANDICAP = 4.0
_HANDICAP_BY_NU = 2.0  # A small ν fits more noise, and so is more often lucky.
_CLEAR_RISE = 1.0
_MOST_RANKED_COLUMNS = 300  # Ranks make sparse rows dense, and cost a call for each column.
_ROWS_FOR_MEAN_DISTANCE = 100
_LEAST_COLUMNS_TO_SHARE = 32  # With fewer, computing a distance is as quick as copying it.


class Recipe(NamedTuple):
    scaling: str | None
    kernel: str
    relative_gamma: float


@dataclass(eq=False, kw_only=True)
class CalibratedTrial(Trial):
    recipe: Recipe
    handicap: float
    sigmoids: Floats
    probabilities: Reals  # by row and class
    log_loss: float

    @property
    def kernel(self) -> str:
        return self.recipe.kernel

    @property
    def scaling(self) -> str | None:
        return self.recipe.scaling


class KernelChoice(TrialRecord[CalibratedTrial]):
    """`template` has the winner's other settings, and `log_weights` are its operating point."""

    def __init__(
        self,
        template: CalibratedNuSVC,
        data: SearchData,
        scoring: Scoring,
        select: int | None,
        log_weights: Floats,
    ) -> None:
        super().__init__(data, scoring)
        self._template, self._select, self._log_weights = template, select, log_weights
        self._labels = [
            training_labels(data.labels, data.sample_weight, train, "balanced")
            for train, _ in data.splits
        ]
        self._pairs = list(combinations(range(len(data.classes)), 2))
        weights = self._held_out.weights * data.representation[self._held_out.labels]
        self._weights = weights * len(self._tested) / weights.sum()
        self._mean_distance = cache(self._mean_distance)  # type: ignore[method-assign]

    def run(self, kernel: str, rescale: bool, progress: Stage) -> CalibratedTrial:
        """Try the favourite and its rivals, then the neighbours of a leading Gaussian."""
        columns = min(self.data.X.shape[1], self._select or np.inf)
        scaling = "ranks" if columns <= _MOST_RANKED_COLUMNS else "relevance"
        self._favourite = Recipe(scaling if rescale else None, kernel, _FAVOURITE_GAMMAS[kernel])
        rivals = [Recipe(None, "rbf", gamma) for gamma in _GAUSSIAN_GAMMAS[:5:2]]
        recipes = list(dict.fromkeys([self._favourite, *rivals]))
        X, unscaled = self.data.X, None
        if self._select is None and columns >= _LEAST_COLUMNS_TO_SHARE:
            unscaled = GramFamily(X, Layout.of(np.arange(X.shape[0]), X.shape[0]), balanced=False)
        with Threads(self._template.n_jobs) as threads:
            score = partial(self._score, threads=threads, unscaled=unscaled)
            while recipes:
                score(recipes, _LARGE_NUS)
                score(list(filter(self._may_improve, recipes)), _SMALL_NUS)
                progress.update(len(self.trials) - progress.done)
                tried = {trial.recipe for trial in self.trials}
                recipes = [one for one in self._neighbours() if one not in tried]
        return self.trials[int(self._merits().argmax())]

    def model_of(self, nu: float, recipe: Recipe, sigmoids: Floats) -> CalibratedNuSVC:
        pairs = combinations(self.data.classes.tolist(), 2)
        model: CalibratedNuSVC = clone(self._template).set_params(
            nu=nu,
            kernel=recipe.kernel,
            gamma=self._gamma(recipe),
            scaling=recipe.scaling,
            sigmoids=dict(zip(pairs, map(tuple, sigmoids.tolist()), strict=True)),
        )
        return model

    def _may_improve(self, recipe: Recipe) -> bool:
        """Small values of ν are the slow ones, so they are tried only while the loss may fall."""
        losses = [trial.log_loss for trial in self.trials if trial.recipe == recipe]
        rise = (losses[-1] - min(losses)) * len(self._tested)
        return len(losses) == len(_LARGE_NUS) and rise < _CLEAR_RISE

    def _neighbours(self) -> list[Recipe]:
        leader = min(self.trials, key=lambda trial: trial.log_loss).recipe
        if leader.kernel != "rbf":
            return []
        place = _GAUSSIAN_GAMMAS.index(leader.relative_gamma)
        return [Recipe(None, "rbf", g) for g in _GAUSSIAN_GAMMAS[max(place - 1, 0) : place + 2]]

    def _merits(self) -> Floats:
        """By the log loss with its handicap, which also settles the ties of any other score."""
        losses = np.round([trial.log_loss + trial.handicap for trial in self.trials], 9)
        scores = np.zeros(len(losses)) if self._scoring == LOG_LOSS else super()._merits()
        return -np.lexsort((losses, -scores)).argsort().astype(float)

    def _selected(self, rows: Indices | slice) -> Matrix:
        X, codes = self.data.X, self.data.labels
        if self._select is None:
            return X
        return as_rows(X[:, FeatureSelector(self._select).fit(X[rows], codes[rows]).support_])

    def _scaled(self, X: Matrix, scaling: str | None, rows: Indices | slice) -> Matrix:
        if scaling is None:
            return X
        return RelevanceScaler(scaling == "ranks").fit_transform(X, self.data.labels[rows], rows)

    def _mean_distance(self, scaling: str | None, kernel: str) -> float:
        """Only the unit of γ comes from all the rows. Each fold selects and scales for itself."""
        X = self._scaled(self._selected(slice(None)), scaling, slice(None))
        some = X[:: 1 + X.shape[0] // _ROWS_FOR_MEAN_DISTANCE]
        mean = float(distances(some, X, kernel_facts(kernel).distance_power or 2).mean())
        if not mean < np.inf:
            raise Kernel(kernel).overflow()
        return mean if mean > 1e-300 else 1.0

    def _gamma(self, recipe: Recipe) -> float:
        gamma = recipe.relative_gamma / self._mean_distance(recipe.scaling, recipe.kernel)
        return float(f"{gamma:.3g}")

    def _score(
        self,
        recipes: list[Recipe],
        nus: Sequence[float],
        threads: Threads,
        unscaled: GramFamily | None,
    ) -> None:
        kernels = {recipe: Kernel(recipe.kernel, self._gamma(recipe)) for recipe in recipes}
        # How far down ν every fold so far has got. The others need go no further.
        depths = dict.fromkeys(recipes, len(nus))
        fold_of = partial(self._fold, kernels, nus, depths, unscaled)
        folds = threads.each(fold_of, range(len(self._labels)))
        for recipe in recipes:
            if depth := min(len(fold[recipe]) for fold in folds):
                values = np.concatenate([fold[recipe][:depth] for fold in folds], axis=-1)
                labels, classes = self._held_out.labels, len(self.data.classes)
                sigmoids = fit_sigmoids(values, labels, self._weights, classes)
                for nu, *fitted in zip(nus, np.nan_to_num(values), sigmoids, strict=False):
                    self._trials[recipe, nu] = self._calibrated(nu, recipe, *fitted)

    def _fold(
        self,
        kernels: dict[Recipe, Kernel],
        nus: Sequence[float],
        depths: dict[Recipe, int],
        unscaled: GramFamily | None,
        index: int,
    ) -> dict[Recipe, Floats]:
        """For each recipe, values by ν, pair and held-out row; NaN for a pair that is absent."""
        (train, test), labels = self.data.splits[index], self._labels[index]
        shape = (len(nus), len(self._pairs), len(test))
        found = {recipe: np.full(shape, np.nan) for recipe in kernels}
        if not (kernels and isinstance(labels, Labels)):
            return found
        present = np.isin(self._pairs, labels.classes).all(axis=1)
        X, has_bias = self._selected(train), self._template.fit_intercept
        paths = {
            scaling: NuPaths(
                self._scaled(X, scaling, train),
                labels,
                test,
                has_bias,
                None if scaling else unscaled,
            )
            for scaling in {recipe.scaling for recipe in kernels}
        }
        for recipe, kernel in kernels.items():
            path = list(paths[recipe.scaling].values(kernel, nus[: depths[recipe]]))
            # Without a margin even at the largest ν the values are 0, so there is always a model.
            depth = max(len(path), nus == _LARGE_NUS)
            found[recipe][:depth, present] = path or 0.0
            found[recipe], depths[recipe] = found[recipe][:depth], min(depths[recipe], depth)
        return found

    def _calibrated(
        self, nu: float, recipe: Recipe, values: Floats, sigmoids: Floats
    ) -> CalibratedTrial:
        held_out, rows, classes = self._held_out, len(self.data.labels), len(self.data.classes)
        logs = log_probabilities(values, sigmoids, classes)
        losses = -logs[np.arange(len(logs)), held_out.labels]
        codes, scores = decide(logs, self._log_weights)
        by_fold = None
        if self._scoring == LOG_LOSS:
            by_fold = list(-held_out.mean(losses))
        elif self._scoring not in FAST_SCORINGS:
            by_fold = self._ask_scorer(self.model_of(nu, recipe, sigmoids))
        cell = Cell("converged", [codes], [scores], scores=by_fold)
        probabilities = np.full((rows, classes), np.nan, np.float32)
        probabilities[self._tested] = np.exp(logs[self._first_tests])
        is_favourite = recipe == self._favourite
        stage = "favourite" if is_favourite else "rival"
        handicap = _RIVAL_HANDICAP * (not is_favourite) + _HANDICAP_BY_NU * (_LARGE_NUS[0] - nu)
        log_loss = float(losses @ self._weights / len(self._tested))
        return CalibratedTrial(
            **vars(self._trial(nu, self._gamma(recipe), stage, cell)),
            recipe=recipe,
            handicap=handicap / len(self._tested),
            sigmoids=sigmoids,
            probabilities=probabilities,
            log_loss=log_loss,
        )

    def _ask_scorer(self, model: CalibratedNuSVC) -> list[float]:
        """A scorer takes a model, so each fold is fitted in the ordinary way."""
        data, scores = self.data, []
        for (train, test), labels in zip(data.splits, self._labels, strict=True):
            if not isinstance(labels, Labels):
                scores.append(np.nan)
                continue
            X = self._selected(train)
            model._fit(X[train], data.y[train], data.sample_weight[train])
            scores.append(apply_scorer(get_scorer(self._scoring), model, X[test], data, test))
        return scores
