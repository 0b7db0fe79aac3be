"""Run the studies behind the figures at full size, and record their data in results/.

Options such as --jobs and --scheduler are passed on to `svmbounds figure`.
"""

import subprocess
import sys
from pathlib import Path

from svmbounds.io.atomic import atomic_path

RESULTS = Path(__file__).parent / "results"

if __name__ == "__main__":
    command = [sys.executable, "-m", "svmbounds", "figure", "all", "nu", "--data-only"]
    with atomic_path(RESULTS / "figures.txt") as draft, draft.open("w") as summary:
        subprocess.run([*command, "--out", RESULTS, *sys.argv[1:]], stdout=summary, check=True)
