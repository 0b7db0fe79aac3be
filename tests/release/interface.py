"""The public interface as lines of text, one for each thing that a user's program can rely on."""

import dataclasses
import importlib
import inspect
import json
from pathlib import Path

import click
import numpy as np
import pandas as pd
from click.testing import CliRunner

from svmbounds.cli.main import main

# The modules that the manual names. None stands for a module's own list of names.
MODULES = {
    "svmbounds": None,
    "svmbounds.bounds": None,
    "svmbounds.certification": None,
    "svmbounds.io": None,
    "svmbounds.experiments.apolloni": None,
    "svmbounds.experiments.audit": None,
    "svmbounds.figures.apolloni": None,
    "svmbounds.bounds.threshold": ["positives_needed", "threshold_rank"],
    "svmbounds.experiments.blocks": ["Block", "trial_blocks"],
    "svmbounds.experiments.coverage": ["count_misses"],
    "svmbounds.experiments.runner": ["StudyRunner"],
    "svmbounds.figures.audit": ["draw_audit"],
    "svmbounds.figures.certificate": ["draw_certificate"],
    "svmbounds.figures.curve": ["draw_curve"],
    "svmbounds.figures.search": ["draw_search"],
    "svmbounds.svm.errors": [
        "FitRefusedError",
        "InfeasibleNuError",
        "InseparableError",
        "KernelOverflowError",
        "SingleClassError",
        "VanishedMarginError",
    ],
    "svmbounds.svm.introspection": ["selected_features"],
    "svmbounds.svm.search": ["GridEdgeWarning", "NuSearchCV"],
}

JSON_COMMANDS = [
    "interval --samples 100 --errors 2 --support-vectors 12",
    "plan --target 0.2 --support-vectors 12",
    "certify data.csv --nu 0.4 --gamma 0.5 --save model.svmb -q",
    "predict model.svmb new.csv",
    "search data.csv",
    "certify data.csv --test new.csv --by site --baseline logistic --prevalence sick=0.1 -q",
    "certify data.csv --nu 0.4 --gamma 0.5 --sensitivity 0.8 --positive sick --select 2 -q",
    "curve data.csv --nu 0.4 --gamma 0.5 --sizes 40,80 -q",
]
# Each command, and the CSV file that it writes.
WRITERS = {
    "certify data.csv --save model.svmb -q": None,
    "predict model.svmb new.csv --scores --keep site --out answers.csv": "answers.csv",
    "curve data.csv --nu 0.4 --gamma 0.5 --sizes 40,80 -q --out curve.csv": "curve.csv",
    "audit --scenario twonorm-50 --trials 2 --jobs 1 --keep-trials --out .": "audit*.csv",
    "figure 2 4 --quick --data-only --jobs 1 --out .": "figure*.csv",
}


def table(rows, seed):
    rng = np.random.default_rng(seed)
    sick = rng.random(rows) < 0.45
    return pd.DataFrame(
        {
            "dose": rng.normal(2.5 * sick),
            "level": rng.normal(-1.0 * sick),
            "site": rng.choice(["arm", "leg"], rows),
            "outcome": np.where(sick, "sick", "well"),
        }
    )


def python_lines():
    for path, names in MODULES.items():
        module = importlib.import_module(path)
        for name in names or module.__all__:
            value = getattr(module, name)
            yield f"python {path}.{name}"
            # What the top level exports again is described there.
            if path == "svmbounds" or name not in importlib.import_module("svmbounds").__all__:
                yield from (f"python {path}.{name}{fact}" for fact in _facts(value))


def _facts(value):
    if not inspect.isclass(value):
        yield from _arguments(value)
    elif issubclass(value, Exception):
        yield from (f" is a {base.__name__}" for base in value.__mro__[1:-3])
    else:
        yield from _arguments(value)
        if dataclasses.is_dataclass(value):
            yield from (f".{field.name}" for field in dataclasses.fields(value))
        ours = [base for base in value.__mro__ if base.__module__.startswith("svmbounds")]
        for name in sorted({name for base in ours for name in vars(base)}):
            if not name.startswith(("_", "set_")):
                yield f".{name}"
                if callable(member := getattr(value, name, None)):
                    yield from (f".{name}{fact}" for fact in _arguments(member))


def _arguments(function):
    """A new argument adds a line. Only a new *required* one changes a line."""
    required = []
    for position, one in enumerate(inspect.signature(function).parameters.values()):
        if one.kind in (one.VAR_POSITIONAL, one.VAR_KEYWORD) or one.name == "self":
            continue
        yield f"({one.name}=)"
        if one.kind is not one.KEYWORD_ONLY:
            yield f"({position}: {one.name})"
        if one.default is one.empty:
            required.append(one.name)
    yield f" requires ({', '.join(required)})"


def flag_lines():
    context = click.Context(main)
    for name in main.list_commands(context):
        for parameter in main.get_command(context, name).params:
            if isinstance(parameter, click.Option):
                value = "" if parameter.is_flag else " VALUE"
                spellings = parameter.opts + parameter.secondary_opts
                yield from (f"flag {name} {spelling}{value}" for spelling in spellings)
            offered = (parameter.metavar or "").split("|")[:-1]  # As in logistic|forest|COL.
            for choice in getattr(parameter.type, "choices", offered):
                yield f"flag {name} {max(parameter.opts, key=len)} {choice}"


def json_lines():
    """Run the commands in the current folder."""
    for command in JSON_COMMANDS:
        values = json.loads(_run(f"{command} --json"))
        yield from (f"json {command.split()[0]} {key}" for key in _keys(values))


def column_lines():
    """Run the commands in the current folder."""
    for command, pattern in WRITERS.items():
        _run(command)
        for path in Path().glob(pattern) if pattern else ():
            yield from (f"column {path.name} {name}" for name in pd.read_csv(path))


def _run(command):
    table(80, seed=0).to_csv("data.csv", index=False)
    table(40, seed=1).to_csv("new.csv", index=False)
    result = CliRunner().invoke(main, command, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def _keys(node, path=""):
    if isinstance(node, dict):
        for key, value in node.items():
            yield f"{path}.{key}"
            yield from _keys(value, f"{path}.{key}")
    elif isinstance(node, list):
        for item in node:
            yield from _keys(item, f"{path}[]")


KINDS = {"python": python_lines, "flag": flag_lines, "json": json_lines, "column": column_lines}
