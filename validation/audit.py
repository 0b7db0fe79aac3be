"""Run the full audit, and record its table and its report in results/.

Options such as --data and --jobs are passed on to `svmbounds audit`.
"""

import subprocess
import sys
from pathlib import Path

from svmbounds.io.atomic import atomic_path

RESULTS = Path(__file__).parent / "results"

if __name__ == "__main__":
    command = [sys.executable, "-m", "svmbounds", "audit", "--out", RESULTS, *sys.argv[1:]]
    run = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    # An audit that finds under-coverage exits with 1, and is recorded all the same.
    if run.stdout:
        with atomic_path(RESULTS / "audit.txt") as draft:
            draft.write_bytes(run.stdout)
        (RESULTS / "audit.png").unlink()
    sys.exit(run.returncode)
