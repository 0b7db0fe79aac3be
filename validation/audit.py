"""Run the full audit, and record its table and its report in results/.

Three clinical tables are always among the populations. With --measures, only the scenarios that
audit every measure run, in fewer trials, and are recorded in results/measures/. Other options, such
as --data and --jobs, are passed on to `svmbounds audit`.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from clinical_tables import write_tables

from svmbounds.experiments.audit import choose_scenarios
from svmbounds.io.atomic import atomic_path

RESULTS = Path(__file__).parent / "results"
POOLS_WITH_MEASURES = ("pool-heart", "pool-birthwt", "pool-icu")
TRIALS_OF_MEASURES = 150

if __name__ == "__main__":
    out, options = RESULTS, sys.argv[1:]
    if "--measures" in options:
        options.remove("--measures")
        names = [*(one.name for one in choose_scenarios() if one.measures), *POOLS_WITH_MEASURES]
        options += [f"--trials={TRIALS_OF_MEASURES}", *(f"--scenario={name}" for name in names)]
        out /= "measures"
    command = [sys.executable, "-m", "svmbounds", "audit", "--out", out, *options]
    with tempfile.TemporaryDirectory() as folder:
        write_tables(Path(folder))
        run = subprocess.run([*command, "--data", folder], stdout=subprocess.PIPE, check=False)
    # An audit that finds under-coverage exits with 1, and is recorded all the same.
    if run.stdout:
        with atomic_path(out / "audit.txt") as draft:
            draft.write_bytes(run.stdout)
        (out / "audit.png").unlink()
    sys.exit(run.returncode)
