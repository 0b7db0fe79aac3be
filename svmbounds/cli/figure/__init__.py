"""`svmbounds figure`: run a figure's study, then write its data and draw it."""

from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from svmbounds.cli.messages import announce_compilation, kept_elsewhere, note_written
from svmbounds.cli.outputs import IMAGE_FORMATS, save_figure, save_table
from svmbounds.cli.study_options import StudySettings, study_options
from svmbounds.io.atomic import check_writable

if TYPE_CHECKING:
    from svmbounds.cli.figure.recipes import Recipe

_CHOICES = {
    "1": ["1"],
    "2": ["2"],
    "3": ["3a", "3b"],
    "3a": ["3a"],
    "3b": ["3b"],
    "4": ["4"],
    "5": ["5"],
    "all": ["1", "2", "3a", "3b", "4", "5"],
    "nu": ["nu"],
}
_STUDY_OPTIONS = ["delta", "trials", "quick", "seed", "scheduler", "data_only"]
_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command("figure")
@click.argument("which", nargs=-1, required=True, type=click.Choice(list(_CHOICES)))
@click.option("--out", type=_FOLDER, default="figures", show_default=True, help="Where to write.")
@click.option(
    "--format",
    "formats",
    type=click.Choice(IMAGE_FORMATS, case_sensitive=False),
    multiple=True,
    default=["png"],
    show_default=True,
    help="Repeat it for several formats.",
)
@click.option(
    "--delta",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.1,
    show_default=True,
    help="The chance of a miss in Figures 1 to 5.",
)
@click.option(
    "--trials",
    type=click.IntRange(min=1),
    help="Fits for each point of Figure 4, and in all for each of 3a, 3b and 5 "
    "[default: 10000]. For nu, training sets for each point.",
)
@click.option("--quick", is_flag=True, help="Run a small study, with wide error bars.")
@click.option("--data-only", is_flag=True, help="Write the CSV files and draw nothing.")
@click.option("--from", "source", type=_FOLDER, help="Redraw from the CSV files in this folder.")
@study_options
def command(
    which: tuple[str, ...],
    out: Path,
    formats: tuple[str, ...],
    delta: float,
    trials: int | None,
    quick: bool,
    data_only: bool,
    source: Path | None,
    study: StudySettings,
) -> None:
    """Reproduce the papers' figures, and measure whether the intervals cover.

    1 to 5, or all five, are those of Apolloni et al.; nu is Steinwart's Theorem 1. Each is
    written with its data, as figure-4.png and figure-4.csv, and its numbers are printed.
    An interrupted run resumes when it is repeated.
    """
    if source is not None:
        _refuse(_STUDY_OPTIONS, "--from redraws recorded data")
    if set(which) == {"nu"}:
        _refuse(["delta"], "Figure nu shows no interval")

    from svmbounds.cli.figure.recipes import recipe_for
    from svmbounds.cli.figure.summary import format_summary

    names = dict.fromkeys(name for choice in which for name in _CHOICES[choice])
    recipes = [recipe_for(name) for name in names]
    formats = () if data_only else formats
    out.mkdir(parents=True, exist_ok=True)
    for recipe in recipes:
        for suffix in ("csv", *formats):
            check_writable(recipe.path(out, suffix))

    if source is not None:
        for recipe in recipes:
            _draw(recipe, recipe.path(source, "csv"), out, formats)
        return

    announce_compilation()
    with study.runner(out) as runner:
        for recipe in recipes:
            table = recipe.run(runner, delta, trials, quick)
            data = recipe.path(out, "csv")
            save_table(table, data)
            note_written(data)
            # Drawn from the file, so that a redrawn figure is the same figure.
            _draw(recipe, kept_elsewhere().get(data, data), out, formats)
            if recipe.summarise is not None:
                click.echo(f"Figure {recipe.name}\n{format_summary(recipe.summarise(table))}\n")


def _refuse(options: list[str], reason: str) -> None:
    context = click.get_current_context()
    for name in options:
        if context.get_parameter_source(name) is not ParameterSource.DEFAULT:
            flag = "--" + name.replace("_", "-")
            raise click.UsageError(f"{reason}, so {flag} would do nothing. Leave it out.")


def _draw(recipe: "Recipe", data: Path, out: Path, formats: tuple[str, ...]) -> None:
    for suffix in formats:
        save_figure(recipe.redraw(data), recipe.path(out, suffix))
        note_written(recipe.path(out, suffix))
