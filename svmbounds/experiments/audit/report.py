"""The audit's findings as text."""

import textwrap

import pandas as pd

from svmbounds.certification.methods import METHODS
from svmbounds.experiments.steinwart.published import PUBLISHED

from .rivals import REFITTING_RIVALS
from .scenario import TRIALS
from .scenarios import ordinary_scenarios
from .summary import FEWEST_EXPECTED_ERRORS, MOST_ABOVE, MOST_OUTSIDE, STRICT_DELTA, overview

_LEGEND = textwrap.fill(
    "outside, above, below: the largest share of trials, in any scenario, whose true error lay "
    "there. A measure counts as its loss, such as 1 - AUC, so above always means worse than "
    "claimed. withheld: the trials in which a model was trained, but the method gave no interval "
    "or withdrew its guarantee. width: as a ratio to that on as many fresh rows, averaged over the "
    f"scenarios with at least {FEWEST_EXPECTED_ERRORS} expected errors. A method under-covers when "
    "a one-sided binomial test rejects at 1%, Holm-corrected over the scenarios; one that is not "
    f"proved also when, in {TRIALS:,} trials or more at delta = {STRICT_DELTA}, over "
    f"{MOST_OUTSIDE:.1%} lie outside or over {MOST_ABOVE:.1%} above. Brackets hold 95% error "
    "bars, in percent.",
    width=100,
)
_QUOTED = "cross-validation"


def format_audit(summary: pd.DataFrame) -> str:
    """Word what `summarise` gave: every method at a glance, then cross-validation by scenario."""
    parts = []
    for delta, rows in summary.groupby("delta", sort=False):
        parts += [f"delta = {delta:g}: every method", _methods(rows)]
        if len(quoted := rows[rows["method"] == _QUOTED]):
            parts += [f"delta = {delta:g}: {_QUOTED}", _scenarios(quoted), _widths(quoted)]
        if len(rivalled := rows[rows["method"] == "nested-cv"]):
            chosen = rows["method"].isin([_QUOTED, *REFITTING_RIVALS])
            chosen &= rows["scenario"].isin(rivalled["scenario"])
            parts += [f"delta = {delta:g}: where the rivals ran", _methods(rows[chosen])]
        parts += [f"delta = {delta:g}: mean upper ends", _upper_ends(rows)]
    return "\n\n".join([*parts, _LEGEND])


def broken_promises(summary: pd.DataFrame) -> list[str]:
    """Find, in what `summarise` gave, the `proved` and `estimated` intervals that under-covered.

    Each such method, scenario and δ gets a sentence.
    """
    failed = summary[summary["under_covers"] & summary["guarantee"].isin(["proved", "estimated"])]
    return [
        f"{row.method} ({row.guarantee}) under-covers on {row.scenario} at delta = {row.delta:g}: "
        f"{row.outside} misses in {row.trials} trials, {row.above} of them above the interval."
        for row in failed.itertuples()
    ]


def _methods(summary: pd.DataFrame) -> str:
    table = overview(summary)
    withheld = table["no_claim"] / (table["trials"] + table["no_claim"])
    shown = table[["method", "guarantee", "scenarios"]].assign(
        **{"under-covered": table["under_covered"]},
        **{s: table[f"worst_{s}"].map("{:.1%}".format) for s in ("outside", "above", "below")},
        withheld=withheld.where(table["guarantee"] == "estimated").map(
            "{:.1%}".format, na_action="ignore"
        ),
        width=table["width_ratio"].map("{:.2f}".format, na_action="ignore"),
    )
    return str(shown.to_string(index=False, na_rep=""))


def _scenarios(rows: pd.DataFrame) -> str:
    def misses(side: str) -> list[str]:
        shares = rows[[f"{side}_share{end}" for end in ("", "_low", "_high")]].to_numpy()
        return [f"{share:.1%} [{100 * low:.1f}, {100 * high:.1f}]" for share, low, high in shares]

    shown = rows[["scenario", "half", "rows", "trials", "refused"]].assign(
        withheld=rows["no_claim"],
        doubted=rows["doubted"].map("{:.1%}".format),
        error=rows["true_error"].map("{:.1%}".format),
        above=misses("above"),
        below=misses("below"),
        width=rows["width_ratio"].map("{:.2f}".format, na_action="ignore"),
    )
    return str(shown.to_string(index=False, na_rep=""))


def _widths(rows: pd.DataFrame) -> str:
    parts = {f"{half} half": part for half, part in rows.groupby("half")}
    names = rows["scenario"]
    ordinary = names.isin([scenario.name for scenario in ordinary_scenarios()])
    in_benchmark = names.str.removeprefix("pool-").isin(PUBLISHED)
    parts["ordinary scenarios and benchmark sets"] = rows[ordinary | in_benchmark]
    lines = []
    for name, part in parts.items():
        width = part["width_ratio"][part["expected_errors"] >= FEWEST_EXPECTED_ERRORS].mean()
        outside, above = part[["outside_share", "above_share"]].max()
        if len(part):
            lines += [
                f"{name}: width {width:.2f}, at most {outside:.1%} outside, {above:.1%} above"
            ]
    fits = rows["trials"] + rows["no_claim"]
    doubted = round((rows["doubted"] * fits).sum())
    return "\n".join([*lines, f"independence was doubted in {doubted:,} of {fits.sum():,} trials"])


def _upper_ends(rows: pd.DataFrame) -> str:
    """Set the mean upper end of each row of a certificate beside the final model's true error."""
    of_certificate = rows[rows["method"].isin(METHODS)]
    ends = of_certificate["mean_high"].map("{:.1%}".format)
    marked = ends.where(of_certificate["guarantee"] != "unproved", "(" + ends + ")")
    table = of_certificate.assign(end=marked).pivot_table(
        "end", "scenario", "method", aggfunc="first", sort=False
    )
    errors = of_certificate.groupby("scenario")["true_error"].first()
    table.insert(0, "error", errors.map("{:.1%}".format))
    shown = table.rename_axis(index=None, columns=None).to_string(na_rep="")
    return f"{shown}\n(Unproved in brackets.)"
