"""Options, declared and checked once for the command line and for Python."""

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from profiler.errors import ProfilerError, require_choice, require_file_name

Command = Literal["train", "predict", "evaluate", "cv"]
COMMANDS: tuple[Command, ...] = ("train", "predict", "evaluate", "cv")
PATH_TYPES = ("input", "output", "table")
TYPES = ("text", "integer", "number", "flag", "switch", *PATH_TYPES)


@dataclass(frozen=True)
class Option:
    """An option of a task, declared once for the command line and for Python.

    It is ``--some-name`` on the command line, ``some_name=`` in Python, and
    ``job.options["some_name"]`` in a hook.

    Parameters
    ----------
    name : str
        Its name in Python.
    help : str
        A sentence for ``--help``.
    commands : tuple of str, optional
        Those of ``train``, ``predict``, ``evaluate`` and ``cv`` that take it; all by default.
    type : str, default "text"
        ``text``, ``integer``, ``number`` or ``flag``; a ``switch``, which is ``--name``,
        ``--no-name`` or None; or the path of an ``input``, an ``output`` or an output ``table``.
        Outputs are checked before any work is done, and none may also be an input.
    default : object, optional
        Its value when it is not given.
    choices : tuple, default ()
        The values that are allowed; any by default.
    bounds : tuple, default (None, None)
        The least and the most that a number may be. None leaves that side open.
    repeatable : bool, default False
        Whether it may be given several times. Its value is then a tuple.
    required : bool, default False
        Whether its commands refuse to run without it.
    metavar : str, optional
        What ``--help`` calls its value.

    Examples
    --------
    >>> from profiler.tasks import Option
    >>> days = Option("last_days", "Days to learn from.", type="integer", default=7)
    >>> days.flag, days.value(None), days.value("30")
    ('--last-days', 7, 30)
    """

    name: str
    help: str
    _: KW_ONLY
    commands: tuple[Command, ...] = COMMANDS
    type: Literal["text", "integer", "number", "flag", "switch", "input", "output", "table"] = (
        "text"
    )
    default: Any = None
    choices: tuple[str | float, ...] = ()
    bounds: tuple[float | None, float | None] = (None, None)
    repeatable: bool = False
    required: bool = False
    metavar: str | None = None

    def __post_init__(self) -> None:
        require_choice(f"the type of the option {self.name!r}", self.type, TYPES)
        for command in self.commands:
            require_choice(f"a command of the option {self.name!r}", command, COMMANDS)

    @property
    def flag(self) -> str:
        """The option as it is typed."""
        return "--" + self.name.replace("_", "-")

    def value(self, given: Any) -> Any:
        """Check what was given, or supply the default in place of None."""
        if given is None:
            given = self.default
        is_one = isinstance(given, str | bytes | Mapping) or hasattr(given, "columns")
        several = self.repeatable and isinstance(given, Iterable) and not is_one
        values = tuple(map(self._one, given if several else [] if given is None else [given]))
        if self.repeatable:
            return values
        return values[0] if values else (False if self.type == "flag" else None)

    def _one(self, given: Any) -> Any:
        if self.type in ("integer", "number"):
            number = self._number(given)
            if self.choices:
                require_choice(self.flag, number, [*map(self._number, self.choices)])
            return number
        if self.choices:
            require_choice(self.flag, given, self.choices)
        if self.type in ("flag", "switch") and given not in (True, False):
            raise ProfilerError(f"{self.flag} must be True or False; got {given!r}")
        if self.type in PATH_TYPES:
            if not isinstance(given, str | PathLike):
                raise ProfilerError(f"{self.flag} must be a path; got {type(given).__name__}")
            if self.type != "input":
                require_file_name(given)
            return Path(given)
        return given

    def _number(self, given: Any) -> float:
        is_whole = self.type == "integer"
        try:
            number = int(str(given)) if is_whole else float(str(given))
        except ValueError:
            kind = "a whole number" if is_whole else "a number"
            raise ProfilerError(f"{self.flag} must be {kind}; got {given!r}") from None
        least, most = self.bounds
        if least is not None and not number >= least:
            raise ProfilerError(f"{self.flag} must be at least {least}; got {given}")
        if most is not None and not number <= most:
            raise ProfilerError(f"{self.flag} must be at most {most}; got {given}")
        return number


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
ID_OPTIONS = (
    Option("id_column", "The column of user ids, by name or position from 1.", metavar="COLUMN"),
    Option("no_id", "Each row is a user, numbered from 1.", type="flag"),
    Option("id_from_file", "Each file is a user, whose id is the file's name.", type="flag"),
)
"""The options that say what a row's id is, for a task that calls `profiler.io.find_ids`.

Examples
--------
>>> from profiler.tasks import ID_OPTIONS
>>> [option.flag for option in ID_OPTIONS]
['--id-column', '--no-id', '--id-from-file']
"""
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
#: The names of the commands' own arguments.
RESERVED = {"data", "model", "output", "recipe", "json", "help"}
