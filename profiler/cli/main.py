"""The ``profiler`` command. It imports a subcommand's module only to run it."""

import gc
import shlex
import signal
import sys
from typing import Any

import click
from click.shell_completion import CompletionItem

from profiler import __version__
from profiler.cli import terminal
from profiler.errors import AmbiguousError, ProfilerError, flags
from profiler.registry import COMMANDS, CORE_COMMANDS, TASKS

GC_ALLOCATIONS = 50_000
_TYPED = "profiler.arguments"


class Main(click.Group):
    """Finds commands lazily, and turns a user's mistake into one message and status 2."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return _names()

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        try:
            return _load(cmd_name)
        except ProfilerError:
            if ctx.resilient_parsing:  # A broken plugin must not spill into shell completion.
                return None
            raise

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        tasks = TASKS.names()
        with formatter.section("Commands"):
            formatter.write_dl(
                [
                    (name, _summary(name))
                    for name in _names()
                    if name in CORE_COMMANDS or name not in tasks
                ]
            )
        with formatter.section("Tasks (profiler TASK train|predict|evaluate|cv)"):
            formatter.write_text(", ".join(name for name in tasks if name not in CORE_COMMANDS))

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        names = [name for name in self.list_commands(ctx) if name.startswith(incomplete)]
        commands = [CompletionItem(name, help=_summary(name)) for name in names]
        return commands + click.Command.shell_complete(self, ctx, incomplete)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[_TYPED] = list(args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with terminal.reporting():
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click leaves quietly.
        except AmbiguousError as doubt:
            _offer_readings(doubt, ctx.meta[_TYPED])
            ctx.exit(2)
        except (ProfilerError, OSError, MemoryError) as error:
            terminal.tell(f"Error: {_cause(error)}")
            ctx.exit(2)
        except KeyboardInterrupt:
            terminal.tell("Interrupted.")
            ctx.exit(128 + signal.SIGINT)


@click.group("profiler", cls=Main, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="profiler %(version)s")
def cli() -> None:
    """Learn who users are from what they search and write."""


def main() -> None:
    """Run the command line as a process."""
    terminal.prepare_streams()
    # Unwinding, where the default is to die at once, removes half-written temporary files.
    for name in ("SIGTERM", "SIGHUP"):
        # Windows has no SIGHUP, and under nohup it must stay ignored.
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), lambda number, frame: sys.exit(128 + number))
    # The libraries make half a million objects that live to the end. Searching them for garbage,
    # while they are imported and again at exit, would be a third of a short run's time.
    gc.set_threshold(GC_ALLOCATIONS)
    try:
        # A file may be called "x[1].csv", which click would take for a pattern on Windows.
        cli(prog_name="profiler", windows_expand_args=False)
    finally:
        gc.freeze()


def _names() -> list[str]:
    return list(dict.fromkeys([*COMMANDS.names(), *TASKS.names()]))


def _summary(name: str) -> str:
    """A command's line in the help. A plugin is not imported for it."""
    if name in CORE_COMMANDS:
        return CORE_COMMANDS[name][1]
    return "A task." if name in TASKS else f"From a plugin; see profiler {name} --help."


def _load(name: str) -> click.Command:
    """A command of the core, else a task's four commands, else a plugin's own command."""
    if name not in COMMANDS.built_in and name in TASKS:
        from profiler.cli.tasks import task_group

        return task_group(TASKS.get(name)())
    if name not in COMMANDS:
        known = ", ".join(_names())
        raise ProfilerError(f"there is no command or installed task {name!r}; there are {known}")
    command: click.Command = COMMANDS.get(name)
    return command


def _offer_readings(doubt: AmbiguousError, typed: list[str]) -> None:
    """Print the whole command for each reading, ready to be pasted."""
    end = typed.index("--") if "--" in typed else len(typed)
    terminal.tell(f"Error: {doubt.cause}.")
    for reading, options in doubt.readings.items():
        terminal.tell(f"If {reading}:")
        terminal.tell("  " + shlex.join(["profiler", *typed[:end], *flags(options), *typed[end:]]))


def _cause(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "out of memory"
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror}"
    return str(error)
