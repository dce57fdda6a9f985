"""What a profiling model remembers of its training users: totals, and nothing of any one user."""

from dataclasses import dataclass

from profiler.form import Array, Form


@dataclass(frozen=True, eq=False)
class Precision(Form, kind="profiling.precision"):
    """For falling ``cuts`` of confidence: held-out tags at least that sure, and the right ones."""

    cuts: Array
    given: Array
    right: Array

    def __post_init__(self) -> None:
        self.require(self.cuts.ndim == 1, "cuts must be a list")
        self.require(self.cuts.shape == self.given.shape == self.right.shape, "counts do not match")
        self.require(((self.right >= 0) & (self.right <= self.given)).all(), "impossible counts")


@dataclass(frozen=True, eq=False)
class Errors(Form, kind="profiling.errors"):
    """The probabilities that held-out users got, with a row for each true class."""

    users: Array
    means: Array
    deviations: Array
    #: Between the probabilities of users of one class, pooled over the classes.
    correlation: Array

    def __post_init__(self) -> None:
        shapes = {self.means.shape, self.deviations.shape, self.correlation.shape}
        self.require(shapes == {self.users.shape * 2} and self.users.ndim == 1, "bad shapes")


@dataclass(frozen=True, eq=False)
class Spread(Form, kind="profiling.spread"):
    """How a measure varied over ``users``: the share of them at or ``below`` each edge."""

    users: int
    mean: float
    edges: Array
    below: Array

    def __post_init__(self) -> None:
        self.require(self.edges.ndim == 1 and self.edges.shape == self.below.shape, "bad shapes")


@dataclass(frozen=True, eq=False)
class Vocabulary(Form, kind="profiling.vocabulary"):
    """The words that several of a sample of users wrote, commonest first, and how many did."""

    words: list[str]
    users: Array
    #: Each user was read up to this many characters.
    characters: int

    def __post_init__(self) -> None:
        self.require(self.users.shape == (len(self.words),), "counts do not match words")


@dataclass(frozen=True, eq=False)
class Record(Form, kind="profiling.record"):
    """All of these. The dicts are by target, and leave out numbers."""

    precision: dict[str, Precision]
    #: One for a target of classes; one of no and yes for each tag of a target of tags.
    errors: dict[str, list[Errors]]
    confidence: dict[str, Spread]
    characters: Spread
    unknown_words: Spread
    vocabulary: Vocabulary
