"""Sphinx's settings. The source folder is the repository, so that links work there and here."""

from importlib import metadata

import click

from svmbounds.cli.main import COMMANDS, main

project = "svmbounds"
release = metadata.version(project)

root_doc = "docs/index"
include_patterns = ["docs/**", "C*.md", "benchmarks/*.md", "validation/*.md"]
exclude_patterns = [".*", "build", "docs/_templates"]
templates_path = ["_templates"]

extensions = ["myst_parser", "numpydoc", "sphinx.ext.autosummary"]
myst_enable_extensions = ["substitution"]
myst_heading_anchors = 3

default_role = "code"
autodoc_typehints = "none"
autodoc_default_options = {
    "members": True,
    "inherited-members": "BaseEstimator,ClassifierMixin,BaseException,tuple",
    "exclude-members": "get_metadata_routing,set_fit_request,set_score_request",
}
numpydoc_show_class_members = False
smartquotes = False  # Quotation marks mostly enclose values to be typed.

html_theme = "pydata_sphinx_theme"
html_title = project
html_static_path = ["_static"]
html_css_files = ["manual.css"]
html_sidebars = {root_doc: []}
html_show_copyright = html_copy_source = False


def _help(name):
    command = main.get_command(click.Context(main), name)
    context = click.Context(command, info_name=f"svmbounds {name}", terminal_width=80)
    return f"```text\n{command.get_help(context)}\n```"


myst_substitutions = {name: _help(name) for name in COMMANDS}
