"""A search over the grid of ν and γ, for one kernel."""

from collections.abc import Iterable, Sequence
from itertools import product

from sklearn.utils.parallel import Parallel, delayed

from svmbounds.progress import Stage
from svmbounds.svm.scoring import Scoring

from .cells import CellScorer
from .data import SearchData
from .trials import Trial, TrialRecord


class Scoreboard(TrialRecord):
    """Scores each cell once, however many stages ask for it.

    `fixed_nus` and `fixed_gammas` replace whatever a stage asks for on that axis.
    """

    def __init__(
        self,
        scorer: CellScorer,
        data: SearchData,
        *,
        scoring: Scoring,
        fixed_nus: Sequence[float] | None,
        fixed_gammas: Sequence[float] | None,
        workers: int,
        progress: Stage,
    ) -> None:
        super().__init__(data, scoring)
        self._scorer = scorer
        self._workers = workers
        self._progress = progress
        self._nus_asked_for: set[float] = set()
        self._fixed = {"nu": fixed_nus, "gamma": fixed_gammas}
        self._closed_edges: set[tuple[str, str]] = set()

    def trials_at(self, nus: Sequence[float], gammas: Sequence[float], stage: str) -> list[Trial]:
        """Cross-validate these cells if they are new, and return them."""
        self.score(nus, gammas, stage)
        return [self._trials[cell] for cell in product(*self._resolve(nus, gammas))]

    def score(self, nus: Iterable[float], gammas: Iterable[float], stage: str) -> int:
        """Cross-validate the new pairs of `nus` in (0, 1] and `gammas`, and count them."""
        nus, gammas = self._resolve(nus, gammas)
        self._nus_asked_for.update(nus)
        valid = sorted({nu for nu in nus if 0 < nu <= 1})
        columns = {
            gamma: new
            for gamma in gammas
            if (new := [nu for nu in valid if (nu, gamma) not in self._trials])
        }
        count = sum(map(len, columns.values()))
        # Threads, because the columns share the folds and any matrix of distances.
        scored = Parallel(self._workers, backend="threading", return_as="generator")(
            delayed(self._scorer.score)(gamma, new) for gamma, new in columns.items()
        )
        for cells, (gamma, new) in zip(scored, columns.items(), strict=True):
            for nu, cell in zip(new, cells, strict=True):
                self._trials[nu, gamma] = self._trial(nu, gamma, stage, cell)
            self._progress.update(len(new))
        return count

    def close_edge(self, name: str, end: str) -> None:
        """Declare that no different model lies beyond this end of the plan's own values."""
        if self._fixed[name] is None:
            self._closed_edges.add((name, end))

    def edges(self, trial: Trial) -> list[tuple[str, str]]:
        """Where nothing was tried beyond `trial`, as pairs such as ("gamma", "smallest")."""
        closed = self._closed_edges | (
            {("nu", "largest")} if trial.nu >= self.data.nu_limit else set()
        )
        axes = {
            "nu": (trial.nu, self._nus_asked_for),
            "gamma": (trial.gamma, {other.gamma for other in self.trials}),
        }
        return [
            (name, end)
            for name, (value, tried) in axes.items()
            for end, extreme in (("smallest", min(tried)), ("largest", max(tried)))
            if len(tried) > 1 and value == extreme and (name, end) not in closed
        ]

    def _resolve(
        self, nus: Iterable[float], gammas: Iterable[float]
    ) -> tuple[Sequence[float], Sequence[float]]:
        return (
            self._fixed["nu"] or [round(float(nu), 12) for nu in nus],
            self._fixed["gamma"] or [float(f"{gamma:.12g}") for gamma in gammas],
        )
