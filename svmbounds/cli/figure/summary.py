"""A figure's numbers as text for a terminal."""

import pandas as pd

from svmbounds.experiments.apolloni.trials import OTHER_SUPPORT, REFUSALS

_SIDES = ("above", "below", "outside")
_DROP_REASONS = (*REFUSALS.values(), OTHER_SUPPORT)


def format_summary(summary: pd.DataFrame) -> str:
    """Fold each side's misses into one column, and the reasons for dropped draws into another."""
    shown = summary.copy()
    sides = [side for side in _SIDES if side in summary]
    for side in sides:
        shares = [f"{side}_share{end}" for end in ("", "_low", "_high")]
        shown[side] = [
            f"{count} = {share:.2%} [{100 * low:.2f}, {100 * high:.2f}]"
            for count, share, low, high in summary[[side, *shares]].itertuples(index=False)
        ]
        shown = shown.drop(columns=shares)
    reasons = [reason for reason in _DROP_REASONS if reason in summary]
    if reasons:
        shown["dropped"] = [_list_counts(counts) for _, counts in summary[reasons].iterrows()]
        shown = shown.drop(columns=reasons)
    shown = shown.rename(columns={"trials": "fits"}).rename(columns=_in_words)
    text: str = shown.to_string(index=False, na_rep="", float_format=lambda value: f"{value:.4g}")
    return f"{text}\nBrackets hold 95% error bars, in percent." if sides else text


def _list_counts(counts: pd.Series) -> str:
    return ", ".join(f"{count} {_in_words(name)}" for name, count in counts.items() if count) or "0"


def _in_words(name: str) -> str:
    return name.replace("_", " ")
