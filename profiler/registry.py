"""Finding tasks, views, learners and commands by name.

Each is built in, offered by an installed package through an entry point, or registered in code.
None is imported until it is asked for, so a broken plugin stops nothing else.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import EntryPoint, entry_points
from pkgutil import resolve_name
from typing import Any

from profiler import __version__
from profiler.errors import ProfilerError

#: The name of the core's distribution.
CORE = "user-profiler"


@dataclass(frozen=True)
class Provider:
    """A distribution's claim to a name."""

    entry_point: EntryPoint
    distribution: str
    version: str

    def broken(self, why: object) -> ProfilerError:
        """The error that says why this plugin cannot be used."""
        name = self.entry_point.name
        return ProfilerError(f"{name!r} of {self.distribution} cannot be used: {why}")


class Registry:
    """The things of one ``kind``, which packages offer in the entry-point group ``profiler.KINDs``.

    Each must be a subclass or an instance of ``base``. If it has a method ``check_declaration``,
    that is called with its name. ``base`` and the ``built_in`` ones are given as ``module:name``.
    """

    def __init__(self, kind: str, base: str, built_in: Mapping[str, str]) -> None:
        self.kind, self.group, self.built_in = kind, f"profiler.{kind}s", built_in
        self.registered: dict[str, Any] = {}
        self._base = base

    def __contains__(self, name: str) -> bool:
        # Listing the installed packages takes longer than all the rest of a look-up.
        return name in self.built_in or name in self.names()

    def names(self) -> list[str]:
        """Every name on offer, whether or not it would load."""
        installed = (provider.entry_point.name for provider in self._installed())
        return list(dict.fromkeys([*self.built_in, *installed, *self.registered]))

    def get(self, name: str) -> Any:
        """Import what has this name. A built-in cannot be displaced."""
        if name in self.built_in:
            return resolve_name(self.built_in[name])
        if name in self.registered:
            return self.registered[name]
        if (provider := self._provider(name)) is None:
            kinds = f"the {self.kind}s are {', '.join(self.names())}"
            raise ProfilerError(f"there is no {self.kind} {name!r}; {kinds}")
        try:
            found = provider.entry_point.load()
            self._check(found, name)
        except ProfilerError as error:
            raise provider.broken(error) from error
        except (Exception, SystemExit) as error:
            raise provider.broken(f"{type(error).__name__}: {error}") from error
        return found

    def register(self, name: str, thing: Any) -> None:
        """Add something to this process. Defined again, as in a notebook, it replaces itself."""
        try:
            self._check(thing, name)
        except ProfilerError as error:
            raise ProfilerError(f"{thing!r} cannot be registered: {error}") from None
        owner = self.distribution(name)
        if name in self.registered and _path(self.registered[name]) != _path(thing):
            owner = _path(self.registered[name])
        # Tasks and commands are both run as `profiler NAME`.
        rival = {"task": COMMANDS, "command": TASKS}.get(self.kind)
        if not owner and rival and name in rival:
            owner = f"a {rival.kind}"
        if owner:
            raise ProfilerError(f"the {self.kind} name {name!r} is already taken by {owner}")
        self.registered[name] = thing

    def distribution(self, name: str) -> str | None:
        """What to install to get something; None if it comes from no package."""
        if name in self.built_in:
            return CORE
        provider = self._provider(name)
        return provider.distribution if provider else None

    def report(self, taken: Mapping[str, str] = {}) -> list[dict[str, Any]]:
        """Load each plugin, and give its ``problem``: None if it works.

        ``taken`` has further names that a plugin must not have, each with the reason.
        """
        rows = []
        for provider in self._installed():
            name, problem = provider.entry_point.name, None
            why = "the name is that of a built-in" if name in self.built_in else taken.get(name)
            try:
                if why:
                    raise provider.broken(why)
                self.get(name)
            except ProfilerError as error:
                problem = str(error)
            rows.append((name, provider.distribution, provider.version, problem))
        in_code = [(name, None, None, None) for name in self.registered]
        return [self.row(*row) for row in [*rows, *in_code]]

    def row(
        self,
        name: str,
        distribution: str | None = CORE,
        version: str | None = __version__,
        problem: str | None = None,
    ) -> dict[str, Any]:
        """A row of ``profiler plugins``, by default for a built-in."""
        source = {"distribution": distribution, "version": version}
        return {"kind": self.kind, "name": name, **source, "problem": problem}

    def _installed(self) -> list[Provider]:
        providers = [
            Provider(point, point.dist.name, point.dist.version)
            for point in entry_points(group=self.group)
            if point.dist and self.built_in.get(point.name) != point.value
        ]
        return sorted(providers, key=lambda one: (one.entry_point.name, one.distribution))

    def _provider(self, name: str) -> Provider | None:
        found = [one for one in self._installed() if one.entry_point.name == name]
        if len(found) > 1:
            rivals = " and ".join(one.distribution for one in found)
            raise ProfilerError(
                f"the {self.kind} name {name!r} is claimed by {rivals}; uninstall one"
            )
        return found[0] if found else None

    def _check(self, thing: Any, name: str) -> None:
        base, shown = resolve_name(self._base), self._base.replace(":", ".")
        if self.kind == "command" and not isinstance(thing, base):
            raise ProfilerError(f"it is not a {shown}")
        if self.kind != "command" and not (isinstance(thing, type) and issubclass(thing, base)):
            raise ProfilerError(f"it is not a subclass of {shown}")
        if self.kind in ("task", "command") and not re.fullmatch(r"[a-z][a-z0-9_-]*", name):
            raise ProfilerError(f"its name must be a lower-case word; got {name!r}")
        if hasattr(thing, "check_declaration"):
            thing.check_declaration(name)


def _path(thing: Any) -> str:
    defined = getattr(thing, "callback", None) or thing  # A click command wraps its function.
    return f"{defined.__module__}.{getattr(defined, '__qualname__', type(defined).__name__)}"


TASKS = Registry("task", "profiler.tasks:Task", {"users": "profiler.profiling.task:UserProfiling"})
VIEWS = Registry(
    "view",
    "profiler:View",
    {
        "tokens": "profiler.text.tokenizer:Tokenizer",
        "ngrams": "profiler.text.ngrams:NGrams",
        "vectors": "profiler.text.vectors:WordVectors",
        "lsa": "profiler.text.lsa:LatentTopics",
        "style": "profiler.text.style:Style",
        "items": "profiler.events.items:Items",
        "item-vectors": "profiler.events.vectors:ItemVectors",
        "summary": "profiler.events.summary:Summary",
        "columns": "profiler.tabular.columns:Columns",
        "types": "profiler.tabular.columns:ColumnTypes",
        "impute": "profiler.tabular.impute:ForestImputer",
        "target-means": "profiler.tabular.means:TargetMeans",
        "bins": "profiler.tabular.derived:Bins",
        "dates": "profiler.tabular.derived:Dates",
        "crosses": "profiler.tabular.derived:Crosses",
        "ratios": "profiler.tabular.derived:Ratios",
    },
)
LEARNERS = Registry(
    "learner",
    "profiler:Learner",
    {
        "linear": "profiler.learn.learners.linear:LinearLearner",
        "svm": "profiler.learn.learners.svm:SvmLearner",
        "forest": "profiler.learn.learners.forest:ForestLearner",
        "sparse": "profiler.learn.learners.sparse:SparseLearner",
        "bayes": "profiler.learn.learners.bayes:BayesLearner",
        "self-training": "profiler.learn.learners.bayes:SelfTrainingLearner",
        "boosting": "profiler.learn.learners.boosting:BoostingLearner",
        "neural": "profiler.learn.learners.neural:NeuralLearner",
    },
)
#: The core's commands, each with its module in ``profiler.cli`` and its line in ``--help``.
CORE_COMMANDS = {
    "train": ("users", "Learn from labelled data and save a model."),
    "predict": ("users", "Apply a model to new data."),
    "evaluate": ("users", "Score a model on labelled data."),
    "cv": ("users", "Cross-validate recipes side by side."),
    "inspect": ("inspect", "Show what a data set or a model holds, and what to fix."),
    "explain": (
        "explain",
        "Show the words that mark each class, or the evidence for one user's tags.",
    ),
    "audience": ("audience", "Estimate each class's share of an unlabelled population."),
    "audit": ("audit", "Find the labels most likely wrong, and the users to label next."),
    "convert": ("convert", "Rewrite users, in any layout, as a UTF-8 table."),
    "tokenize": ("tokenize", "Show how text is normalised and cut into words."),
    "similar": ("explain", "Show the words nearest to a word in a model's vectors."),
    "serve": ("serve", "Answer /predict and /explain over HTTP, with a page to try a model on."),
    "plugins": ("plugins", "List the installed plugins, and any that are broken."),
    "demo": ("demo", "Train, evaluate and tag on a small synthetic corpus."),
}
COMMANDS = Registry(
    "command",
    "click:Command",
    {name: f"profiler.cli.{module}:{name}" for name, (module, _) in CORE_COMMANDS.items()}
    | {"users": "profiler.cli.users:users"},
)


def register_view(kind: str, view: type) -> None:
    """Let recipes in this process name a view of your own, without packaging it.

    Parameters
    ----------
    kind : str
        The name that a recipe gives as the view's ``kind``. It must not be in use.
    view : type
        A subclass of `View`.

    Examples
    --------
    >>> from profiler import Recipe, register_view
    >>> from profiler.tabular import Bins
    >>> class Decades(Bins):
    ...     def __init__(self, columns=None):
    ...         super().__init__(columns, width=10)
    >>> register_view("decades", Decades)
    >>> recipe = Recipe("mine", views={"age": {"kind": "decades", "columns": ["age"]}})
    """
    VIEWS.register(kind, view)


def register_learner(kind: str, learner: type) -> None:
    """Let recipes in this process name a learner of your own, without packaging it.

    Parameters
    ----------
    kind : str
        The name that a recipe gives as a member's ``kind``. It must not be in use.
    learner : type
        A subclass of `Learner`.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from profiler import Learner, register_learner
    >>> from profiler.learn import export_forest
    >>> class OneTree(Learner):
    ...     def learn(self, features, lesson):
    ...         tree = DecisionTreeClassifier(random_state=lesson.seed)
    ...         return export_forest([tree.fit(features, lesson.y, lesson.weights)])
    >>> register_learner("one-tree", OneTree)
    """
    LEARNERS.register(kind, learner)


def register_command(name: str, command: Any) -> None:
    """Add a subcommand to this process's ``profiler`` command, without packaging it.

    Parameters
    ----------
    name : str
        A lower-case word that is not in use. The command runs as ``profiler NAME``.
    command : click.Command
        It gets the core's notices, progress bars and one-line errors.

    Examples
    --------
    >>> import click
    >>> from profiler import register_command
    >>> @click.command()
    ... def hello():
    ...     click.echo("你好")
    >>> register_command("hello", hello)
    """
    COMMANDS.register(name, command)


def list_plugins() -> list[dict[str, Any]]:
    """What ``profiler plugins --json`` prints: the tasks, and all else that plugins add."""
    commands = {name: f"`profiler {name}` is a command of the core" for name in CORE_COMMANDS}
    tasks = {name: f"`profiler {name}` is a task" for name in TASKS.names()}
    rows = [*map(TASKS.row, TASKS.built_in), *TASKS.report(commands)]
    return [*rows, *VIEWS.report(), *LEARNERS.report(), *COMMANDS.report(tasks)]
