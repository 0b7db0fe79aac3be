"""Files that appear whole or not at all."""

import errno
import itertools
import os
import secrets
import shutil
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


class NotReplacedWarning(UserWarning):
    """The file at `path` could not be replaced, so its new content is in the file `kept`."""

    path: Path
    kept: Path


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a path to write to, which replaces `path` only if the block succeeds.

    If `path` cannot be replaced, as when Excel holds it open, the result is kept beside it
    under a numbered name, which a `NotReplacedWarning` gives.

    Parameters
    ----------
    path : str or path-like
        The file to write. A pipe or a device is written to directly.

    Yields
    ------
    Path
        A draft with the suffix of `path`, for writers that choose their format by it.
    """
    check_writable(path)
    if _is_stream(Path(path)):
        yield Path(path)
        return
    target = Path(path).resolve()
    draft = target.with_name(f".{secrets.token_hex(6)}.partial{target.suffix}")
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        try:
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        except OSError as error:
            _keep_beside(Path(path), draft, error)
    finally:
        draft.unlink(missing_ok=True)


def _keep_beside(path: Path, draft: Path, error: OSError) -> None:
    names = (draft.with_name(f"{path.stem}-{n}{path.suffix}") for n in itertools.count(2))
    kept = draft.rename(next(name for name in names if not name.exists()))
    warning = NotReplacedWarning(
        f"{path} could not be replaced ({error.strerror}); another program may have it open. "
        f"The result is in {kept}."
    )
    warning.path, warning.kept = path, kept
    warnings.warn(warning, stacklevel=1)


def check_writable(path: str | os.PathLike[str]) -> None:
    """Raise now, before any long work, the error that writing `path` would raise later."""
    if _is_stream(Path(path)):
        return
    target = Path(path).resolve()
    if target.is_dir():
        raise IsADirectoryError(errno.EISDIR, "This is a folder; name a file", str(path))
    if not target.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, "Its folder does not exist", str(path))
    if not os.access(target.parent, os.W_OK):
        raise PermissionError(errno.EACCES, "Its folder is not writable", str(path))


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[str | None]) -> None:
    """Check that each output is writable, and would replace neither an input nor another output."""
    taken = {Path(path).resolve() for path in inputs if path and path != "-"}
    for path in filter(None, outputs):
        check_writable(path)
        if path.resolve() in taken and not _is_stream(path):
            raise ValueError(
                f"{path} is also read or written as something else, and would be lost. "
                "Choose another name."
            )
        taken.add(path.resolve())


def _is_stream(path: Path) -> bool:
    """Pipes and devices, such as /dev/stdout, must be written to and never replaced."""
    return path.is_fifo() or path.is_char_device()
