"""Run several fits at once, within the threads that the user has allowed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from sklearn.utils.parallel import Parallel, delayed

from svmbounds.svm.threads import sharing_threads, thread_count

Result = TypeVar("Result")


@dataclass(frozen=True)
class Workers:
    """How refits run: on `n_jobs` threads, and with a progress bar or without."""

    n_jobs: int | None = None
    progress: bool = False


def in_parallel(jobs: Sequence[Callable[[], Result]], n_jobs: int | None) -> Iterator[Result]:
    """Yield the jobs' results in order. Jobs that run at once share the threads of their SVMs.

    >>> list(in_parallel([lambda: "a", lambda: "b"], n_jobs=2))
    ['a', 'b']
    """
    threads = thread_count(n_jobs)
    unfinished = set(range(len(jobs)))

    def jobs_at_once() -> int:
        return min(threads, len(unfinished))

    def run(place: int, job: Callable[[], Result]) -> Result:
        with sharing_threads(jobs_at_once):
            result = job()
        unfinished.discard(place)
        return result

    pool = Parallel(n_jobs=threads, prefer="threads", return_as="generator")
    yield from pool(delayed(run)(place, job) for place, job in enumerate(jobs))
