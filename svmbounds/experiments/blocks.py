"""The unit of a study: a block of trials with a random stream of its own."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

BlockFunction: TypeAlias = Callable[..., pd.DataFrame]


@dataclass(frozen=True)
class Block:
    """One call `function(rng, **arguments)`, which returns a table.

    The generator depends on the seed, the study's name and `key` alone. So a block gives the same
    numbers wherever and whenever it runs, and whichever other blocks the study has.
    """

    key: str
    arguments: Mapping[str, Any] = field(default_factory=dict)


def check_trials(trials: int) -> None:
    if not isinstance(trials, int | np.integer) or trials < 1:
        raise ValueError(f"trials must be a whole number, 1 or more, not {trials!r}.")


def trial_blocks(key: str, trials: int, size: int, /, **arguments: Any) -> Iterator[Block]:
    """Split a number of trials into blocks, each with `arguments` and its own `trials`.

    Parameters
    ----------
    key : str
        The start of each block's key.
    trials, size : int
        The trials in all, and the most in one block.
    **arguments
        Further keywords for the block function.

    Examples
    --------
    >>> [(block.key, block.arguments) for block in trial_blocks("small", 5, 3, m=20)]
    [('small/0', {'trials': 3, 'm': 20}), ('small/1', {'trials': 2, 'm': 20})]
    """
    check_trials(trials)
    for number, start in enumerate(range(0, trials, size)):
        yield Block(f"{key}/{number}", {"trials": min(size, trials - start), **arguments})


@dataclass(frozen=True)
class Task:
    """A block with all that another process needs to run it."""

    study: str
    function: BlockFunction
    block: Block
    seed: int

    def __call__(self) -> pd.DataFrame:
        name = hashlib.sha256(f"{self.study}\0{self.block.key}".encode()).digest()
        rng = np.random.default_rng([int.from_bytes(name[:16], "little"), self.seed])
        # The rounding of a matrix product depends on the number of BLAS threads.
        with threadpool_limits(limits=1):
            return self.function(rng, **self.block.arguments)
