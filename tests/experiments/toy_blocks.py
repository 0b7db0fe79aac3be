"""Block functions for the harness's tests, in a module that worker processes can import."""

import os
import time

import numpy as np
import pandas as pd


def uniform(rng, trials):
    return pd.DataFrame({"value": rng.random(trials)})


def logged_uniform(rng, trials, log, fail_after):
    """Add a line to `log`, and act as Ctrl-C on the call that follows the first `fail_after`."""
    calls = len(log.read_text()) if log.exists() else 0
    log.write_text("\n" * (calls + 1))
    if calls == fail_after:
        raise KeyboardInterrupt
    return uniform(rng, trials)


def every_kind_of_column(rng):
    return pd.DataFrame(
        {
            "float": [rng.random(), np.nan, np.inf],
            "single": rng.random(3, dtype=np.float32),
            "integer": [1, 2**62 + 1, -3],
            "truth": [True, False, True],
            "text": ["NA", "ν", None],
            "mixed": [np.float64(0.1), "word", None],
            "optional": pd.array([1, None, 3], dtype="Int64"),
        }
    )


def refuse(rng):
    raise ValueError("This block cannot be run.")


def stall_once(marker, function, *arguments):
    """The first call anywhere leaves its process id in `marker` and hangs; the rest go through."""
    try:
        with marker.open("x") as file:
            file.write(f"{os.getpid()}\n")
    except FileExistsError:
        return function(*arguments)
    time.sleep(600)
    raise AssertionError("The test should have ended this process.")
