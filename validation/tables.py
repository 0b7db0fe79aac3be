"""Rerun Steinwart's protocol, and record its tables in results/.

Pass --data FOLDER for the thirteen Rätsch sets; every option goes to `svmbounds tables`.
"""

import sys
from pathlib import Path

from svmbounds.cli.main import main

if __name__ == "__main__":
    main(["tables", "--out", str(Path(__file__).parent / "results"), *sys.argv[1:]])
