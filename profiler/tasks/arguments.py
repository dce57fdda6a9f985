"""Checking a command's arguments before any work is done."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from profiler.errors import ProfilerError
from profiler.tasks.job import Job
from profiler.tasks.option import Command, Option
from profiler.tasks.registry import Openable, as_model

if TYPE_CHECKING:
    from profiler.io import Source
    from profiler.model.model import Model
    from profiler.model.recipe import Recipe
    from profiler.tasks.commands import Commands

PathLike: TypeAlias = str | Path
Data: TypeAlias = "Source | PathLike | Sequence[PathLike]"

LANGUAGES = ("en", "zh")
_SCORING: tuple[Command, ...] = ("train", "evaluate", "cv")

ENCODING = Option("encoding", "Encoding of the data, such as gb18030. Default: detected.")
DELIMITER = Option("delimiter", "What separates the columns. Default: detected.")
HEADER = Option("header", "Whether the first row holds headings. Default: detected.", type="switch")
QUOTES = Option(
    "quotes",
    "Whether a quotation mark that starts a cell quotes it, or is text. Default: detected.",
    type="switch",
)
TIMEZONE = Option(
    "timezone",
    "The zone of days, and of times that state none, such as Asia/Shanghai or +08:00.",
    metavar="ZONE",
)
#: How to read the files. Each is a field of `Source`.
READING = (ENCODING, DELIMITER, HEADER, QUOTES, TIMEZONE)
#: What names a user, for a task whose ids are found by `profiler.io.find_ids`.
ID_OPTIONS = (
    Option("id_column", "The column of user ids, by name or position from 1.", metavar="COLUMN"),
    Option("no_id", "Each row is a user, numbered from 1.", type="flag"),
    Option("id_from_file", "Each file is a user, whose id is the file's name.", type="flag"),
)
JOBS = Option("jobs", "Cores to use. Default: all.", type="integer", metavar="N")
SEED = Option(
    "seed",
    "The same data and seed give the same result.",
    commands=("train", "cv"),
    type="integer",
    default=0,
    bounds=(0, 2**31 - 1),
    metavar="N",
)
FOLDS = Option(
    "folds",
    "How many parts to hold out in turn.",
    commands=("cv",),
    type="integer",
    bounds=(2, None),
    metavar="N",
)
REPORT = Option(
    "report",
    "Also write a self-contained HTML report.",
    commands=_SCORING,
    type="output",
    metavar="OUT.html",
)
LANG = Option("lang", "Language of the report.", commands=_SCORING, default="en", choices=LANGUAGES)

#: The options that every task has.
COMMON = (*READING, FOLDS, SEED, JOBS, REPORT, LANG)
RESERVED = {"data", "model", "output", "recipe", "json", "help"}


def is_taken(option: Option) -> bool:
    """Whether a command that a task's option is for has something of that name already."""
    common = [one.name for one in COMMON if {*one.commands} & {*option.commands}]
    return option.name in (*RESERVED, *common)


def all_options(task: Commands) -> tuple[Option, ...]:
    """A task's own options, then those of every task."""
    common = (replace(one, default=task.folds) if one is FOLDS else one for one in COMMON)
    return (*task.options, *common)


def make_job(
    task: Commands,
    command: Command,
    data: Data,
    given: Mapping[str, Any],
    *,
    model: Openable | None = None,
    output: PathLike | None = None,
    recipes: Iterable[object] = (),
) -> Job:
    """Check the options and the paths, and open the model."""
    declared = all_options(task)
    values = _values(declared, command, given)
    source = _source(task, data, values)
    paths = _paths(declared, values, "input")
    if missing := [path for path in paths if not path.exists() and str(path) != "-"]:
        raise ProfilerError(f"{missing[0]}: no such file")
    files = [Path(one) for one in (model, *recipes) if isinstance(one, str | os.PathLike)]
    outputs = [*([] if output is None else [Path(output)]), *_paths(declared, values, "output")]
    if command != "predict" and Path("-") in outputs:
        raise ProfilerError("a model or a report cannot go to standard output; give a file name")
    check_outputs(outputs, [*source.locations, *paths, *filter(Path.is_file, files)])
    return Job(
        command,
        source,
        {option.name: values[option.name] for option in task.options},
        model=None if model is None else _open(task, command, model),
        output=None if output is None else Path(output),
        **{name: values[name] for name in ("report", "lang", "folds", "seed", "jobs")},
    )


def check_outputs(outputs: Sequence[Path], inputs: Sequence[PathLike]) -> None:
    """Refuse an output that cannot be written, that is an input, or that is named twice."""
    from profiler.io.output import check_output

    for position, path in enumerate(outputs):
        check_output(path, inputs)
        if path.resolve() in [earlier.resolve() for earlier in outputs[:position]]:
            raise ProfilerError(f"{path} is named for two outputs; give each its own file")


def choose_recipe(task: Commands, asked: Recipe | PathLike | None) -> Recipe:
    """The task's recipe of that name, the recipe in that TOML file, or the default."""
    from profiler.model.recipe import Recipe

    if isinstance(asked, Recipe):
        return asked
    own = task.named_recipes()
    if asked is None:
        return next(iter(own.values()))
    if asked in own:
        return own[str(asked)]
    if not Path(asked).is_file():
        raise ProfilerError(
            f"--recipe must be one of {', '.join(own)}, or a TOML file; got {str(asked)!r}"
        )
    return Recipe.from_toml(Path(asked))


def _values(
    declared: Sequence[Option], command: Command, given: Mapping[str, Any]
) -> dict[str, Any]:
    allowed = {option.name: option for option in declared if command in option.commands}
    if unknown := [name for name in given if name not in allowed]:
        raise ProfilerError(f"{command} has no option {unknown[0]!r}; it has {', '.join(allowed)}")
    values = {option.name: option.value(given.get(option.name)) for option in declared}
    for name, option in allowed.items():
        if option.required and values[name] in (None, ()):
            raise ProfilerError(f"{command} needs {option.flag}")
    return values


def _paths(declared: Sequence[Option], values: Mapping[str, Any], type: str) -> list[Path]:
    return [
        path
        for option in declared
        if option.type == type
        for path in (values[option.name] if option.repeatable else [values[option.name]])
        if path is not None
    ]


def _source(task: Commands, data: Data, values: Mapping[str, Any]) -> Source:
    from profiler.io import Source

    if not isinstance(data, Source | str | Path | list | tuple):
        raise ProfilerError(f"data must be a path, paths or a Source; got {type(data).__name__}")
    source = Source.of(data, **{option.name: values[option.name] for option in READING})
    if task.encodings and not source.encodings:
        return replace(source, encodings=task.encodings)
    return source


def _open(task: Commands, command: Command, model: Openable) -> Model:
    opened = as_model(model)
    if opened.task != task.name:
        raise ProfilerError(
            f"the model is for the task {opened.task!r}, not {task.name!r}; "
            f"use it with `profiler {opened.task} {command}`"
        )
    return opened
