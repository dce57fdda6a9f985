"""A task's own options, declared once for the command line and for Python."""

from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any, Literal

from profiler.errors import ProfilerError, require_choice

Command = Literal["train", "predict", "evaluate", "cv"]
COMMANDS: tuple[Command, ...] = ("train", "predict", "evaluate", "cv")


@dataclass(frozen=True)
class Option:
    """``--some-name`` on the command line, ``some_name=`` in Python, ``job.options["some_name"]``.

    An ``input`` or ``output`` is a path. Outputs are checked before any work is done, and none
    may also be an input. A ``switch`` is ``--name`` or ``--no-name``, and None if neither is given.
    """

    name: str
    help: str
    _: KW_ONLY
    commands: tuple[Command, ...] = COMMANDS
    type: Literal["text", "integer", "number", "flag", "switch", "input", "output"] = "text"
    default: Any = None
    choices: tuple[str, ...] = ()
    #: The least and the most that a number may be; None leaves that side open.
    bounds: tuple[float | None, float | None] = (None, None)
    #: A repeatable option's value is a tuple.
    repeatable: bool = False
    required: bool = False
    metavar: str | None = None

    @property
    def flag(self) -> str:
        """The option as it is typed."""
        return "--" + self.name.replace("_", "-")

    def value(self, given: Any) -> Any:
        """Check what was given, or supply the default in place of None."""
        if given is None:
            given = self.default
        several = self.repeatable and isinstance(given, list | tuple | set)
        values = tuple(map(self._one, given if several else [] if given is None else [given]))
        if self.repeatable:
            return values
        return values[0] if values else (False if self.type == "flag" else None)

    def _one(self, given: Any) -> Any:
        if self.choices:
            require_choice(self.flag, given, self.choices)
        if self.type in ("flag", "switch") and given not in (True, False):
            raise ProfilerError(f"{self.flag} must be True or False; got {given!r}")
        least, most = self.bounds
        if least is not None and not given >= least:
            raise ProfilerError(f"{self.flag} must be at least {least}; got {given}")
        if most is not None and not given <= most:
            raise ProfilerError(f"{self.flag} must be at most {most}; got {given}")
        return Path(given) if self.type in ("input", "output") else given
