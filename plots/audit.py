"""Draw the audit's figure from the recorded results."""

from pathlib import Path

import pandas as pd

from svmbounds.cli.outputs import save_figure
from svmbounds.figures.audit import draw_audit

PLOTS = Path(__file__).parent
RESULTS = PLOTS.parent / "validation" / "results"

if __name__ == "__main__":
    save_figure(draw_audit(pd.read_csv(RESULTS / "audit.csv")), PLOTS / "audit.png")
