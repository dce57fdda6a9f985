"""What a profiling model remembers of its training users: totals, and nothing of any one user."""

from dataclasses import dataclass, field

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
class Likelihood(Form, kind="profiling.likelihood"):
    """The log-likelihood of each class is ``temperature * log(probabilities) + bias``."""

    temperature: float
    bias: Array
    #: The covariance of the estimates of the temperature and the biases.
    covariance: Array
    #: The shares of the classes among the held-out users.
    shares: Array
    #: For each class, the mean square of the calibrated probability that its own users give it.
    #: Models of format 1 have none.
    own_square: Array | None = None

    def __post_init__(self) -> None:
        self.require(self.bias.ndim == 1 and self.bias.shape == self.shares.shape, "bad shapes")
        self.require(self.covariance.shape == (len(self.bias) + 1,) * 2, "bad covariance")
        squares = self.shares if self.own_square is None else self.own_square
        self.require(squares.shape == self.shares.shape, "bad shapes")


@dataclass(frozen=True, eq=False)
class Distribution(Form, kind="profiling.spread"):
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
    """What tagging and the analyses need. The dicts are by target, and leave out numbers."""

    #: Counts pooled over a target's classes. Only models of format 1 have them.
    precision: dict[str, Precision]
    #: One for a target of classes; one of no and yes for each tag of a target of tags.
    likelihoods: dict[str, list[Likelihood]]
    confidence: dict[str, Distribution]
    characters: Distribution
    unknown_words: Distribution
    vocabulary: Vocabulary
    #: Counts for each class or tag.
    class_precision: dict[str, list[Precision]] = field(default_factory=dict)
    #: By name, the measures of users' events. See `event_measures`.
    events: dict[str, Distribution] = field(default_factory=dict)
    #: By field, the share of events that the model could use. See `EventCheck`.
    usable_events: dict[str, float] = field(default_factory=dict)
