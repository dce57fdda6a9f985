"""Checking a command's options and paths before any work is done."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from profiler.errors import ProfilerError
from profiler.tasks.options import READING, Command, Option

if TYPE_CHECKING:
    from profiler.io import Source

PathLike: TypeAlias = str | Path
Data: TypeAlias = "Source | PathLike | Sequence[PathLike]"


def checked_values(
    options: Sequence[Option], command: Command, given: Mapping[str, Any]
) -> dict[str, Any]:
    """The value of every option, of which only those of ``command`` may be given."""
    allowed = {option.name: option for option in options if command in option.commands}
    if unknown := [name for name in given if name not in allowed]:
        raise ProfilerError(f"{command} has no option {unknown[0]!r}; it has {', '.join(allowed)}")
    values = {option.name: option.value(given.get(option.name)) for option in options}
    for name, option in allowed.items():
        if option.required and values[name] in (None, ()):
            raise ProfilerError(f"{command} needs {option.flag}")
    return values


def checked_source(
    data: Data, values: Mapping[str, Any], encodings: Sequence[str] | None
) -> Source:
    """The data with the options that say how to read it."""
    from profiler.io import Source

    for one in data if isinstance(data, list | tuple) else [data]:
        if not isinstance(one, Source | str | os.PathLike):
            raise ProfilerError(f"data must be a path, paths or a Source; got {type(one).__name__}")
    source = Source.of(data, **{option.name: values[option.name] for option in READING})
    return replace(source, encodings=encodings) if encodings and not source.encodings else source


def check_paths(
    options: Sequence[Option],
    values: Mapping[str, Any],
    inputs: Iterable[object],
    output: Path | None,
    output_is_model: bool,
) -> None:
    """Refuse a missing input, and an output that cannot be written or would destroy something.

    The paths are ``output``, those among ``inputs``, and the values of the options that are paths.
    """
    from profiler.io.output import check_output
    from profiler.io.writing import check_table_output
    from profiler.model.file import check_replaceable

    def paths(*types: str) -> list[Path]:
        chosen = [option for option in options if option.type in types]
        lists = [values[o.name] if o.repeatable else [values[o.name]] for o in chosen]
        return [path for some in lists for path in some if path is not None]

    if missing := [path for path in paths("input") if not path.exists() and str(path) != "-"]:
        raise ProfilerError(f"{missing[0]}: no such file")
    read = [*paths("input"), *(Path(one) for one in inputs if isinstance(one, str | os.PathLike))]
    written, tables = [*filter(None, [output]), *paths("output", "table")], paths("table")
    for position, path in enumerate(written):
        if str(path) == "-" and (output_is_model or path is not output):
            raise ProfilerError("only predictions can go to standard output; give a file name")
        (check_table_output if path in tables else check_output)(path, read)
        if path.resolve() in [earlier.resolve() for earlier in written[:position]]:
            raise ProfilerError(f"{path} is named for two outputs; give each its own file")
    if output and output_is_model:
        check_replaceable(output)
