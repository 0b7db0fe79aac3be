"""Run the full audit, and record its table and its report in results/.

Three clinical tables are always among the populations. Options, such as --data and --jobs, are
passed on to `svmbounds audit`.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from clinical_tables import write_tables

from svmbounds.io.atomic import atomic_path

RESULTS = Path(__file__).parent / "results"

if __name__ == "__main__":
    command = [sys.executable, "-m", "svmbounds", "audit", "--out", RESULTS, *sys.argv[1:]]
    with tempfile.TemporaryDirectory() as folder:
        write_tables(Path(folder))
        run = subprocess.run([*command, "--data", folder], stdout=subprocess.PIPE, check=False)
    # An audit that finds under-coverage exits with 1, and is recorded all the same.
    if run.stdout:
        with atomic_path(RESULTS / "audit.txt") as draft:
            draft.write_bytes(run.stdout)
        (RESULTS / "audit.png").unlink()
    sys.exit(run.returncode)
