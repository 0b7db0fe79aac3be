"""`svmbounds tables`: rerun Steinwart's comparison of searches."""

import tempfile
from pathlib import Path
from typing import Any

import click

from svmbounds.cli.data_options import reading_options
from svmbounds.cli.messages import announce_compilation, note_written
from svmbounds.cli.option_groups import CommandWithHeadings
from svmbounds.cli.outputs import save_table
from svmbounds.cli.study_options import StudySettings, study_options
from svmbounds.io.atomic import atomic_path, check_writable

_FILES = ("tables-searches.csv", "tables-errors.csv", "tables.txt")


@click.command("tables", cls=CommandWithHeadings)
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder of labelled tables.  [default: generated twonorm and ringnorm]",
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Also write the tables and every result to this folder. An interrupted run then resumes.",
)
@click.option(
    "--quick", is_flag=True, help="Search 1 training set, not 5; test 10 splits, not 100."
)
@study_options
@reading_options
def command(
    data: Path | None, out: Path | None, quick: bool, reading: dict[str, Any], study: StudySettings
) -> None:
    """Reproduce Steinwart's Tables 2, 3 and 4, and time his searches.

    Each of his four searches, and ours, runs on five training sets of each table. The median
    winner is then tested on 100 random splits. The published numbers are printed beside ours.
    """
    from svmbounds.experiments.steinwart import protocol
    from svmbounds.experiments.steinwart.datasets import generated_pools, read_pools
    from svmbounds.experiments.steinwart.report import format_report

    pools = generated_pools(study.seed) if data is None else read_pools(data, **reading)
    training_sets, splits = (1, 10) if quick else (protocol.TRAINING_SETS, protocol.SPLITS)
    announce_compilation()
    with tempfile.TemporaryDirectory() as scratch:
        folder = out or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        searches_path, errors_path, report_path = paths = [folder / name for name in _FILES]
        for path in paths:
            check_writable(path)
        with study.runner(folder) as runner:
            searches = protocol.search_study(runner, pools, training_sets)
            if searches["nu"].isna().all():
                raise ValueError("Every search was refused. `svmbounds search FILE` says why.")
            errors = protocol.error_study(runner, pools, searches, splits)
            report = format_report(searches, errors)
            save_table(searches, searches_path)
            save_table(errors, errors_path)
            with atomic_path(report_path) as draft:
                draft.write_text(f"{report}\n", encoding="utf-8")
    click.echo(report)
    if out is not None:
        note_written(*paths)
