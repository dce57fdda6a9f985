"""Arguments and options that several commands share, as click decorators."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import click

from profiler.tasks import arguments
from profiler.tasks.commands import Commands
from profiler.tasks.option import Command, Option

Function = TypeVar("Function", bound=Callable[..., Any])

# The library checks paths, so that Python and the command line give the same messages.
PATH = click.Path(path_type=Path, readable=False)
_TYPES: dict[str, Any] = {"text": str, "integer": int, "number": float}


def task_options(options: Iterable[Option]) -> Callable[[Function], Function]:
    """Add `Option` objects to a command, each passed as a keyword of its name."""
    listed = list(options)

    def decorate(function: Function) -> Function:
        for option in reversed(listed):
            flag = option.flag + f"/--no-{option.flag[2:]}" * (option.type == "switch")
            function = click.option(flag, option.name, **_settings(option))(function)
        return function

    return decorate


def options_of(task: Commands, command: Command) -> Callable[[Function], Function]:
    """Add what a task's command takes: its own options, then those of every task."""
    options = arguments.all_options(task)
    return task_options(option for option in options if command in option.commands)


def recipe_option(task: Commands, *, repeatable: bool = False) -> Callable[[Function], Function]:
    """Add ``--recipe``."""
    default, *others = task.named_recipes()
    names = ", ".join([f"{default} (the default)", *others])
    return click.option(
        "--recipe",
        metavar="NAME|FILE.toml",
        multiple=repeatable,
        help=f"{names}, or your own." + " Repeatable." * repeatable,
    )


def output_option(metavar: str, help: str) -> Callable[[Function], Function]:
    """Add a required ``-o``, passed as ``output``."""
    return click.option("-o", "--output", metavar=metavar, type=PATH, required=True, help=help)


def _settings(option: Option) -> dict[str, Any]:
    if option.type == "flag":
        return {"is_flag": True, "help": option.help}
    if option.type == "switch":
        return {"default": None, "help": option.help}
    settings = {
        "type": click.Choice(option.choices) if option.choices else _TYPES.get(option.type, PATH),
        "multiple": option.repeatable,
        "required": option.required,
        "metavar": option.metavar or ("FILE" if option.type in ("input", "output") else None),
        "help": option.help,
    }
    if option.repeatable and "epeat" not in option.help:
        settings["help"] = f"{option.help} Repeatable."
    if option.default not in (None, ()):
        settings |= {"default": option.default, "show_default": True}
    return settings


#: ``data``: a tuple of files or folders; "-" is standard input.
data_argument = click.argument("data", nargs=-1, required=True, type=PATH)
model_argument = click.argument("model", type=PATH)
reading_options = task_options(arguments.READING)
jobs_option = task_options([arguments.JOBS])
#: ``as_json``.
json_option = click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
