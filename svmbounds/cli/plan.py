"""`svmbounds plan`: how many rows bring a bound under a target."""

import json
from typing import Any

import click

from svmbounds.cli.option_groups import delta_option, json_option

_FRACTION = click.FloatRange(0, 1)
_METHODS = ("holdout", "scenario", "algorithmic-inference")


@click.command("plan")
@click.option(
    "--target",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    required=True,
    help="The largest acceptable upper bound on the error: 0.05 for 5%.",
)
@click.option(
    "--error-rate",
    type=_FRACTION,
    default=0.0,
    show_default=True,
    help="The share of rows that you expect to be misclassified.",
)
@click.option(
    "--support-vectors",
    type=click.IntRange(min=0),
    default=0,
    help="Expected support vectors, where their number stays fixed (separable classes).",
)
@click.option(
    "--support-fraction",
    type=_FRACTION,
    default=0.0,
    help="Expected support vectors as a share of the rows (noisy classes: at least nu).",
)
@click.option(
    "--method",
    "methods",
    type=click.Choice(_METHODS),
    multiple=True,
    help="Plan for this bound only.  [default: all that the counts allow]",
)
@click.option(
    "--power",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    help="Plan a test that meets the target with this chance, such as 0.9.",
)
@delta_option
@click.option("--two-sided", is_flag=True, help="Plan for the upper end of a two-sided interval.")
@json_option
def command(
    target: float,
    methods: tuple[str, ...],
    power: float | None,
    delta: float,
    two_sided: bool,
    as_json: bool,
    **expected: Any,
) -> None:
    """Say how many rows bring each bound under a target, or why none can.

    The hold-out bound counts test rows; the others count training rows, and need
    --support-vectors or --support-fraction. To plan for a sensitivity of 98%, give --target 0.02
    and the share of positives that you expect to miss; the rows are then positive ones.
    """
    has_support = bool(expected["support_vectors"] or expected["support_fraction"])
    if not has_support and set(methods) - {"holdout"}:
        raise click.UsageError("That bound needs --support-vectors or --support-fraction.")

    from svmbounds.bounds.planning import chance_of_passing
    from svmbounds.bounds.wording import confidence, percent

    alternative = "two-sided" if two_sided else "less"
    plans = {
        method: _plan(
            target, delta, method=method, alternative=alternative, power=power, **expected
        )
        for method in methods or (_METHODS if has_support and power is None else ("holdout",))
    }
    chance = None
    if rows := plans.get("holdout", {}).get("rows"):
        chance = chance_of_passing(rows, expected["error_rate"], target, delta / (1 + two_sided))
    if as_json:
        settings = {
            "target": target,
            "delta": delta,
            "two_sided": two_sided,
            "power": power,
            **expected,
        }
        click.echo(json.dumps({**settings, "plans": plans, "chance_of_passing": chance}, indent=2))
        return

    click.echo(
        f"To bound the error by {percent(target)} with {confidence(delta)} confidence, "
        f"if {percent(expected['error_rate'])} of the rows are misclassified:"
    )
    for method, plan in plans.items():
        kind = "test" if method == "holdout" else "training"
        click.echo(f"  {method}: {plan['reason'] or format(plan['rows'], ',') + f' {kind} rows'}")
    if chance is not None and chance < 1:
        remedy = "" if power else " --power 0.9 raises that."
        click.echo(f"A test of that size meets the target {percent(chance)} of the time.{remedy}")


def _plan(target: float, delta: float, **settings: Any) -> dict[str, Any]:
    from svmbounds.bounds.planning import UnreachableTargetError, rows_needed

    try:
        return {"rows": rows_needed(target, delta, **settings), "reason": None}
    except UnreachableTargetError as error:
        return {"rows": None, "reason": str(error)}
