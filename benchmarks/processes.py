"""Run Python in a process of its own, on this checkout or on a release, and measure it."""

import compileall
import os
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

CHECKOUT = Path(__file__).resolve().parent.parent


class Usage(NamedTuple):
    seconds: float  # by the clock; infinite if the process was stopped
    cpu_seconds: float
    megabytes: float
    longest_silence: float
    output: bytes
    notes: bytes  # its standard error


class Version:
    """The package in `folder`, with its bytecode written, as installing it would."""

    def __init__(self, folder):
        compileall.compile_dir(folder / "svmbounds", quiet=1)
        self._folder = folder

    @classmethod
    def released(cls, commit, folder):
        archive = folder / "release.tar"
        subprocess.run(["git", "archive", "-o", archive, commit], cwd=CHECKOUT, check=True)
        subprocess.run(["tar", "-xf", archive, "svmbounds"], cwd=folder, check=True)
        return cls(folder)

    def first_run(self, *arguments):
        with tempfile.TemporaryDirectory() as empty:
            return self.run(*arguments, NUMBA_CACHE_DIR=empty)

    def later_run(self, *arguments, **options):
        usage = self.run(*arguments, **options)
        return self.run(*arguments, **options) if b"Compiling" in usage.notes else usage

    def run(self, *arguments, patience=3600, **variables):
        command = [sys.executable, *map(str, arguments)]
        # Python looks for the package in the working directory first.
        options = {"cwd": self._folder, "env": os.environ | variables, "stderr": subprocess.PIPE}
        with tempfile.TemporaryFile() as output:
            lines = [(time.monotonic(), b"")]
            with subprocess.Popen(command, stdout=output, **options) as process:
                timer = threading.Timer(patience, process.kill)
                timer.start()
                lines += [(time.monotonic(), line) for line in process.stderr]
                timer.cancel()
                _, status, usage = os.wait4(process.pid, 0)
            times, texts = zip(*lines, (time.monotonic(), b""), strict=True)
            output.seek(0)
            printed, seconds = output.read(), times[-1] - times[0]
        if status and seconds < patience:
            sys.exit(b"".join(texts).decode())
        return Usage(
            seconds=np.inf if status else seconds,
            cpu_seconds=usage.ru_utime + usage.ru_stime,
            megabytes=usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 2**20,
            longest_silence=float(np.diff(times).max()),
            output=printed,
            notes=b"".join(texts),
        )
