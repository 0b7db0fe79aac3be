"""Finished blocks on disk, so that an interrupted study resumes."""

import contextlib
import functools
import hashlib
import inspect
import json
import marshal
from pathlib import Path
from types import CodeType
from typing import Any

import pandas as pd
from joblib.hashing import NumpyHasher

from svmbounds.experiments.blocks import Task
from svmbounds.io.atomic import atomic_path

_PRESENTATION_PACKAGES = ("cli", "figures")


@functools.cache
def source_digest() -> str:
    """Identify the code that can change a study's numbers."""
    package = Path(__file__).parents[1]
    digest = hashlib.sha256()
    for name in sorted(path.relative_to(package).as_posix() for path in package.rglob("*.py")):
        if name.partition("/")[0] not in _PRESENTATION_PACKAGES:
            digest.update((package / name).read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()


class Checkpoints:
    """A folder with a JSON file for each finished block.

    A file is named after its block's arguments, seed and code, so that the work of a different
    run is never taken for this one's.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._folder.mkdir(parents=True, exist_ok=True)
        self._used: set[Path] = set()

    def load(self, task: Task) -> pd.DataFrame | None:
        """Return the task's table, or None if it is missing or damaged."""
        try:
            stored = json.loads(self._path(task).read_text(encoding="utf-8"))
            columns = stored["columns"]
            return pd.DataFrame(
                {name: pd.Series(values, dtype=dtype) for name, dtype, values in columns}
            )
        except (OSError, ValueError, TypeError, KeyError):
            return None

    def save(self, task: Task, table: pd.DataFrame) -> None:
        # Python's JSON keeps every digit of a float; that of pandas stops at 15.
        columns = [(name, str(column.dtype), column.tolist()) for name, column in table.items()]
        self._folder.mkdir(parents=True, exist_ok=True)
        with atomic_path(self._path(task)) as temporary:
            temporary.write_text(json.dumps({"columns": columns}, default=_plain), encoding="utf-8")

    def close(self, *, keep_blocks: bool) -> None:
        """Delete this run's blocks unless they are to be kept, and the folder if it is empty."""
        if not keep_blocks:
            for path in self._used:
                path.unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            self._folder.rmdir()

    def _path(self, task: Task) -> Path:
        name = _Hasher(hash_name="sha1").hash((task, source_digest()))
        path = self._folder / f"{name}.json"
        self._used.add(path)
        return path


class _Hasher(NumpyHasher):
    """Hashes a function by its source and closure, since a user may edit one between runs."""

    def reducer_override(self, value: Any) -> Any:
        if not inspect.isfunction(value):
            return NotImplemented
        closure = [cell.cell_contents for cell in value.__closure__ or ()]
        return (
            str,
            (_source_of(value.__code__),),
            (closure, value.__defaults__, value.__kwdefaults__),
        )


def _source_of(code: CodeType) -> str:
    """Give a function's place and bytecode, and the whole file that it is in."""
    try:
        lines, _ = inspect.findsource(code)
    except OSError:  # It was typed at a prompt.
        return marshal.dumps(code).hex()
    return f"{code.co_qualname}:{code.co_firstlineno}:{code.co_code.hex()}:{''.join(lines)}"


def _plain(value: object) -> object:
    """Unwrap the NumPy scalars and missing values that a column of objects can hold."""
    if value is pd.NA:
        return None
    if hasattr(value, "item"):
        return value.item()
    raise TypeError(f"A study's table holds numbers, text and truth values, not {value!r}.")
