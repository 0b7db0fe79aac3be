"""Running a study's blocks: on this machine's cores or on a cluster, with progress and resume."""

import contextlib
import os
import warnings
from collections.abc import Generator, Iterable, Sequence
from pathlib import Path
from typing import Self

import joblib
import numpy as np
import pandas as pd

from svmbounds.experiments.blocks import Block, BlockFunction, Task
from svmbounds.experiments.checkpoints import Checkpoints
from svmbounds.experiments.cluster import Cluster
from svmbounds.progress import interject, stage


class StudyRunner:
    """Where and how studies run. Of all its settings only `seed` changes the numbers.

    With `scheduler` or `checkpoints`, use it in a `with` statement and write the results inside
    it: the finished blocks are deleted only when the statement ends without an error.

    Parameters
    ----------
    seed : int, default=0
        The seed of every block's random stream.
    n_jobs : int, optional
        Processes on this machine, counted as joblib does.
    scheduler : str, optional
        The address of a Dask scheduler to use instead.
    checkpoints : str or path-like, optional
        A folder that keeps finished blocks, so that an interrupted study resumes.
    progress : bool, default=False
        Show progress on standard error.

    Examples
    --------
    >>> from svmbounds.experiments.blocks import trial_blocks
    >>> def toss(rng, trials):
    ...     return pd.DataFrame({"heads": rng.random(trials) < 0.5})
    >>> len(StudyRunner(seed=1).run("coin", toss, trial_blocks("fair", 250, 100)))
    250
    """

    def __init__(
        self,
        *,
        seed: int = 0,
        n_jobs: int | None = None,
        scheduler: str | None = None,
        checkpoints: str | os.PathLike[str] | None = None,
        progress: bool = False,
    ) -> None:
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise ValueError(f"seed must be a whole number, 0 or more, not {seed!r}.")
        if n_jobs == 0:
            raise ValueError("n_jobs=0 would run nothing. Give a count, or -1 for every core.")
        self.seed = int(seed)
        self._n_jobs = n_jobs
        self._progress = progress
        self._cluster = None if scheduler is None else Cluster(scheduler)
        self._checkpoints = None if checkpoints is None else Checkpoints(Path(checkpoints))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if self._checkpoints is not None:
            self._checkpoints.close(keep_blocks=failure is not None)
        if self._cluster is not None:
            self._cluster.close()

    def run(self, study: str, function: BlockFunction, blocks: Iterable[Block]) -> pd.DataFrame:
        """Run a study's blocks, and give their tables stacked in order.

        Parameters
        ----------
        study : str
            Its name. With the seed and a block's key, it fixes that block's random numbers.
        function : callable
            Called as `function(rng, **block.arguments)`. It returns a DataFrame.
        blocks : iterable of Block
            Each with a key of its own, as from `trial_blocks`.
        """
        tasks = [Task(study, function, block, self.seed) for block in blocks]
        if not tasks or len({task.block.key for task in tasks}) < len(tasks):
            raise ValueError(f"The study {study!r} needs blocks, each with a key of its own.")
        tables = [self._checkpoints.load(task) if self._checkpoints else None for task in tasks]
        missing = [position for position, table in enumerate(tables) if table is None]
        if self._progress and (kept := len(tasks) - len(missing)):
            interject(f"{study}: resumed after {kept:,} of {len(tasks):,} blocks.")
        with (
            stage(study, len(missing), unit="block", show=self._progress) as progress,
            contextlib.closing(self._finish([tasks[position] for position in missing])) as finished,
        ):
            for number, table in finished:
                position = missing[number]
                tables[position] = table
                if self._checkpoints is not None:
                    self._checkpoints.save(tasks[position], table)
                progress.update()
        return pd.concat(tables, ignore_index=True)

    def _finish(self, tasks: Sequence[Task]) -> Generator[tuple[int, pd.DataFrame], None, None]:
        if self._cluster is not None:
            return self._cluster.run(tasks)
        return _run_locally(tasks, self._n_jobs)


def _run_locally(
    tasks: Sequence[Task], n_jobs: int | None
) -> Generator[tuple[int, pd.DataFrame], None, None]:
    parallel = joblib.Parallel(n_jobs=n_jobs, return_as="generator_unordered", batch_size=1)
    results = parallel(joblib.delayed(_numbered)(*pair) for pair in enumerate(tasks))
    try:
        for result in results:  # noqa: UP028 - `yield from` would close it outside the filter
            yield result
    finally:
        with warnings.catch_warnings():
            # After an interruption joblib reports the tasks that it cancels.
            warnings.simplefilter("ignore", UserWarning)
            results.close()


def _numbered(number: int, task: Task) -> tuple[int, pd.DataFrame]:
    return number, task()
