"""`svmbounds audit`: measure every interval's coverage and width."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from svmbounds.cli.data_options import table_options
from svmbounds.cli.messages import announce_compilation, note_written
from svmbounds.cli.option_groups import CommandWithHeadings
from svmbounds.cli.outputs import save_figure, save_table
from svmbounds.cli.study_options import StudySettings, study_options
from svmbounds.io.atomic import check_writable


@click.command("audit", cls=CommandWithHeadings)
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    multiple=True,
    help="A folder of labelled tables, each to be taken as one more population. Repeatable.",
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="audit",
    show_default=True,
    help="Where to write audit.csv and audit.png.",
)
@click.option(
    "--scenario",
    "only",
    metavar="NAME",
    multiple=True,
    help="Run only this scenario. Repeat it, or use a pattern such as 'pool-*'.",
)
@click.option(
    "--trials",
    type=click.IntRange(min=1),
    help="Trials of each scenario.  [default: 1000]",
)
@click.option(
    "--rows",
    type=click.IntRange(min=2),
    help="The size of each training sample, instead of each scenario's own.",
)
@click.option("--quick", is_flag=True, help="Run a few trials of each, with wide error bars.")
@click.option("--keep-trials", is_flag=True, help="Also write each trial, to audit-trials.csv.")
@study_options
@table_options
def command(
    data: tuple[Path, ...],
    out: Path,
    only: tuple[str, ...],
    trials: int | None,
    rows: int | None,
    quick: bool,
    keep_trials: bool,
    reading: dict[str, Any],
    study: StudySettings,
) -> None:
    """Measure how often each interval misses a known error, and how wide it is.

    An interrupted run resumes when it is repeated. The exit status is 1 if a proved or
    estimated interval under-covers.
    """
    from svmbounds.experiments import audit
    from svmbounds.experiments.steinwart.datasets import read_pools
    from svmbounds.figures.audit import draw_audit

    pools = [pool for folder in data for pool in read_pools(folder, **reading)]
    scenarios = audit.choose_scenarios(pools, only)
    if rows is not None:
        scenarios = [replace(scenario, rows=rows) for scenario in scenarios]
    out.mkdir(parents=True, exist_ok=True)
    for name in ("audit.csv", "audit.png"):
        check_writable(out / name)
    announce_compilation()
    with study.runner(out) as runner:
        records = audit.run_audit(runner, scenarios, trials=trials, quick=quick)
        if keep_trials:
            save_table(records, out / "audit-trials.csv")
        summary = audit.summarise(records)
        save_table(summary, out / "audit.csv")
        save_figure(draw_audit(summary), out / "audit.png")
    click.echo(audit.format_audit(summary))
    note_written(out / "audit.csv", out / "audit.png")
    if failures := audit.broken_promises(summary):
        raise click.ClickException("\n".join(failures))
