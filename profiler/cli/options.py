"""Arguments and options that several commands share, as click decorators."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import click

from profiler.errors import ProfilerError, require_file_name
from profiler.tasks.options import PATH_TYPES, Option
from profiler.tasks.task import Task

Function = TypeVar("Function", bound=Callable[..., Any])

# The library checks paths, so that Python and the command line give the same messages.
PATH = click.Path(path_type=Path, readable=False)


class _OutputPath(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        require_file_name(value)
        return super().convert(value, param, ctx)


OUTPUT_PATH = _OutputPath(path_type=Path, readable=False)


def declared(options: Iterable[Option]) -> Callable[[Function], Function]:
    """Add `Option` objects to a command. Each checks its own value, and is passed by its name."""
    listed = list(options)

    def decorate(function: Function) -> Function:
        for option in reversed(listed):
            flag = option.flag + f"/--no-{option.flag[2:]}" * (option.type == "switch")
            function = click.option(flag, option.name, **_settings(option))(function)
        return function

    return decorate


def recipe_option(task: Task, *, repeatable: bool = False) -> Callable[[Function], Function]:
    """Add ``--recipe``."""
    default, *others = task.named_recipes()
    names = ", ".join([f"{default} (the default)", *others])
    return click.option(
        "--recipe",
        metavar="NAME|FILE.toml",
        multiple=repeatable,
        help=f"{names}, or your own." + " Repeatable." * repeatable,
    )


def output_option(
    metavar: str, help: str, type: click.Path = OUTPUT_PATH, required: bool = True
) -> Callable[[Function], Function]:
    """Add ``-o``, passed as ``output``."""
    return click.option("-o", "--output", metavar=metavar, type=type, required=required, help=help)


def _settings(option: Option) -> dict[str, Any]:
    if option.type in ("flag", "switch"):
        return {"is_flag": True, "default": option.value(None), "help": option.help}
    is_path, choices = option.type in PATH_TYPES, [*map(str, option.choices)]
    usual = f"[{'|'.join(choices)}]" if choices else "FILE" if is_path else option.type.upper()
    settings = {
        "type": PATH if option.type == "input" else OUTPUT_PATH if is_path else str,
        "callback": lambda context, parameter, given: option.value(given),
        "multiple": option.repeatable,
        "required": option.required,
        "metavar": option.metavar or usual,
        "help": option.help + " Repeatable." * (option.repeatable and "epeat" not in option.help),
    }
    if option.type == "input" and not option.repeatable:
        # click would keep the last of two files, and drop the other without a word.
        settings |= {"multiple": True, "callback": lambda _, __, given: _only(option, given)}
    if choices:
        settings["shell_complete"] = lambda _, __, start: [
            c for c in choices if c.startswith(start)
        ]
    if option.default not in (None, ()) and option.type != "input":
        settings |= {"default": option.default, "show_default": True}
    return settings


def _only(option: Option, given: tuple[Path, ...]) -> Any:
    if len(given) > 1:
        raise ProfilerError(f"{option.flag} was given twice, and takes one file or folder")
    return option.value(given[0] if given else None)


#: ``data``: a tuple of files or folders; "-" is standard input.
data_argument = click.argument("data", nargs=-1, required=True, type=PATH)
model_argument = click.argument("model", type=PATH)
#: ``as_json``.
json_option = click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
