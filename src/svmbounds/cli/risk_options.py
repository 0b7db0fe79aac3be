"""The options shared by the commands that print a bound."""

import click

delta_option = click.option(
    "--delta",
    type=float,
    default=0.05,
    show_default=True,
    help="The chance of a miss: 0.05 gives 95% confidence.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
