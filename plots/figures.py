"""Draw the finished figures from the recorded results. Options such as --format are passed on."""

import sys
from pathlib import Path

from svmbounds.cli.main import main

PLOTS = Path(__file__).parent
RESULTS = PLOTS.parent / "validation" / "results"

if __name__ == "__main__":
    main(["figure", "all", "nu", "--from", str(RESULTS), "--out", str(PLOTS), *sys.argv[1:]])
