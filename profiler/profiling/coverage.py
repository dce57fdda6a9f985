"""What ``predict`` reports: how many users it tagged, and the precision of those tags."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from profiler.form import Array
from profiler.io.fields import event_fields
from profiler.learn.targets import Prediction, Target
from profiler.model.model import Model
from profiler.profiling.forms import Likelihood
from profiler.profiling.inputs import field_columns
from profiler.profiling.precision import LISTED_CLASSES, Cut, cuts_for, listed
from profiler.profiling.record import by_head, record_of
from profiler.profiling.shares import SMALLEST, Reservoir, estimate_shares, likelihoods_of
from profiler.profiling.sogou import class_names
from profiler.profiling.tagging import AMOUNT, Tagging, probability_columns, tag_columns
from profiler.progress import notices

#: The shares of classes come from a sample of at most this many users, and this many probabilities.
SAMPLE_USERS, SAMPLE_VALUES = 20_000, 2_000_000
#: With less than this share of the data that a training user had, held-out precision does not hold.
LEAST_AMOUNT = 0.6


class Coverage:
    """Counts tags as the output goes by, and samples the probabilities, in bounded memory.

    It reads tables made with `Tagging.for_coverage`, and drops the columns that were not asked for.
    """

    def __init__(self, model: Model, tagging: Tagging) -> None:
        self._model, self._min_precision = model, tagging.min_precision
        self._cuts = cuts_for(model, tagging.min_precision)
        self._classes = class_names(model, tagging.names)
        self._users, self._tagged, self._sample = 0, Counter[str](), Reservoir()
        self._class_tags = defaultdict[str, Counter[Any]](Counter)
        #: The targets whose tags are counted by class.
        self.targets = [target for target in model.targets if target.name in self._cuts]
        #: The columns of which `sample` takes rows, and the most rows that it keeps.
        self.sampled = [column for target in self.targets for column in self._columns(target)]
        self.sampled += [AMOUNT] * bool(self.targets)
        self.sample_size = min(SAMPLE_USERS, SAMPLE_VALUES // max(len(self.sampled), 1))
        #: The columns that are only there for this estimate.
        self.unwanted = self.sampled[-1:] if tagging.probabilities else self.sampled

    def counted(self, frames: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        """Count each table, and yield it as the user asked for it."""
        for frame in frames:
            self.count(frame)
            yield frame.drop(columns=self.unwanted) if self.unwanted else frame

    def reported(self, frames: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        """`counted`, and then `report`."""
        yield from self.counted(frames)
        self.report()

    def count(self, frame: pd.DataFrame) -> None:
        written = [target.name for target in self._model.targets if target.name in frame]
        self.add(len(frame), {name: int(frame[name].count()) for name in written})
        for target in self.targets:
            cells = frame[target.name].dropna()
            tags = cells.explode() if target.type == "tags" else cells
            self.add_classes(target.name, tags.value_counts().to_dict())
        if self.sampled:
            self.sample(frame[self.sampled].to_numpy(float, na_value=np.nan))

    def add(self, users: int, tagged: Mapping[str, int]) -> None:
        """Count some users, and for each target those of them whose cell is not empty."""
        self._users += users
        self._tagged.update(tagged)

    def add_classes(self, target: str, tagged: Mapping[Any, int]) -> None:
        """Count the tags of each class, spelt as in the output."""
        self._class_tags[target].update(tagged)

    def sample(self, probabilities: Array) -> None:
        """Offer rows of the `sampled` columns. Users with no text have NaN, and are left out."""
        self._sample.add(probabilities[~np.isnan(probabilities[:, 0])], self.sample_size)

    def report(self) -> dict[str, Any]:
        """Tell the user what was tagged, and return the figures as JSON."""
        targets = {name: self._coverage(tagged) for name, tagged in self._tagged.items()}
        end = 0
        sample = self._sample.sample(self.sample_size) if self._users and self.targets else None
        if sample is not None and self._have_too_little(sample[:, -1]):
            sample = sample[:0]
        for target in self.targets if sample is not None else ():
            own = slice(end, end := end + len(target.classes))
            targets[target.name] |= self._precision(target, np.asarray(sample)[:, own])
            self._tell(target.name, targets[target.name])
        if not self._cuts and (empty := self._users - min(self._tagged.values(), default=0)):
            lacking = "text or events" if event_fields(field_columns(self._model)) else "text"
            counts = f"{empty:,}", f"{self._users:,}"
            notices.info("No %s, and so no tag: %s of %s users.", lacking, *counts)
        return {"users": self._users, "min_precision": self._min_precision, "targets": targets}

    def _have_too_little(self, amounts: Array) -> bool:
        """Warn if the users gave much less to judge by than those whom the cuts were set on."""
        record = record_of(self._model)
        trained = record.characters if record.characters.mean > 0 else record.events.get("events")
        if trained is None or not len(trained.edges) or not len(amounts):
            return False
        share = np.median(amounts) / max(np.median(trained.edges), 1)
        if share < LEAST_AMOUNT:
            notices.warning(
                "these users have about %.0f%% as much data each as those in training, so their "
                "tags may fall short of --min-precision, and no precision is estimated; train on "
                "a window of the log as long as this one",
                100 * share,
            )
        return bool(share < LEAST_AMOUNT)

    def _columns(self, target: Target) -> list[str]:
        return probability_columns(target.name, self._classes[target.name])

    def _coverage(self, tagged: int) -> dict[str, Any]:
        return {"tagged": tagged, "coverage": tagged / (self._users or 1)}

    def _precision(self, target: Target, sample: Array) -> dict[str, Any]:
        """The figures of one target's cuts, as a whole and for each class."""
        cuts, counts = self._cuts[target.name], self._class_tags[target.name]
        # Where some classes are text, the output spells all of them as text.
        classes = [
            {"class": label, **self._coverage(counts[label] or counts[str(label)])}
            for label in self._classes[target.name]
        ]
        record = record_of(self._model)
        if target.name not in record.class_precision:
            return _held_out(cuts[:1]) | {"pooled": True, "classes": classes}
        for row, cut in zip(classes, cuts, strict=True):
            row |= _held_out([cut])
        figures = _held_out(cuts)
        weights = [row["tagged"] * bool(cut.given) for row, cut in zip(classes, cuts, strict=True)]
        if any(weights) and len(sample):
            estimates = _estimates(target, record.likelihoods[target.name], cuts, sample)
            figures["estimated_precision"] = round(float(np.average(estimates, weights=weights)), 4)
            for code in np.flatnonzero(weights):
                classes[code]["estimated_precision"] = round(estimates[code], 4)
        return figures | {"pooled": False, "classes": classes}

    def _tell(self, name: str, figures: Mapping[str, Any]) -> None:
        if "held_out_precision" not in figures:
            return
        pooled = f"; held-out precision {figures['held_out_precision']:.1%}, pooled over classes"
        notices.info(
            "%s: tagged %s of %s users (coverage %.1f%%)%s.",
            *(name, f"{figures['tagged']:,}", f"{self._users:,}", 100 * figures["coverage"]),
            pooled if figures["pooled"] else _estimate_in_words(figures),
        )
        largest_first = sorted(figures["classes"], key=lambda row: -row["tagged"])
        for row in largest_first[:LISTED_CLASSES]:
            notices.info(
                "  %s = %s: %s users (coverage %.1f%%)%s.",
                *(name, row["class"], f"{row['tagged']:,}", 100 * row["coverage"]),
                _estimate_in_words(row),
            )
        if (more := len(largest_first) - LISTED_CLASSES) > 0:
            notices.info("  %s: --json has the other classes too (%s).", name, f"{more:,}")
        short = [
            f"{row['class']} ({row['estimated_precision']:.1%})"
            for row in largest_first
            if row.get("estimated_precision", 1) < self._min_precision
        ]
        if short:
            notices.warning(
                "%s: the shares of classes seem to differ from those in training, so the estimated "
                "precision on these users falls short of %g for %s; ask for a higher precision, "
                "or train on users like these",
                *(name, self._min_precision, listed(short)),
            )


def coverage_attrs(
    model: Model, inputs: pd.DataFrame, tagging: Tagging, predictions: Mapping[str, Prediction]
) -> dict[Hashable, Any]:
    """For users in memory, `Coverage.report` as the ``attrs`` of their table of tags."""
    if tagging.min_precision is None:
        return {}
    coverage = Coverage(model, tagging)
    coverage.count(pd.DataFrame(tag_columns(model, inputs, tagging.for_coverage(), predictions)))
    return {"coverage": coverage.report()}


def _held_out(cuts: list[Cut]) -> dict[str, Any]:
    """The lowest of some cuts, and the precision of the held-out tags that pass them."""
    if not (given := sum(cut.given for cut in cuts)):
        return {}
    return {
        "min_confidence": min(cut.confidence for cut in cuts),
        "held_out_precision": sum(cut.right for cut in cuts) / given,
    }


def _estimate_in_words(figures: Mapping[str, Any]) -> str:
    estimate = figures.get("estimated_precision")
    return "" if estimate is None else f"; estimated precision {estimate:.1%}"


def _estimates(
    target: Target, likelihoods: list[Likelihood], cuts: list[Cut], sample: Array
) -> list[float]:
    """The precision of each class's tags, among users whose probabilities are like ``sample``."""
    heads = list(zip(likelihoods, by_head(target, sample), strict=True))
    if target.type == "class":
        return shifted_precision(*heads[0], cuts)
    return [
        shifted_precision(*head, [Cut(), cut])[1] if cut.given else 0.0
        for head, cut in zip(heads, cuts, strict=True)
    ]


def shifted_precision(likelihood: Likelihood, probabilities: Array, cuts: list[Cut]) -> list[float]:
    """Each class's held-out precision, reweighted to the shares of classes among these users.

    Right tags grow with the share of their class, and wrong ones with the shares of the classes
    that are mistaken for it.
    """
    shares, _ = estimate_shares(likelihood, probabilities, len(probabilities), likelihood.shares)
    shares = shares.clip(SMALLEST)
    growth = shares / likelihood.shares
    posteriors = likelihoods_of(likelihood, probabilities) * shares
    posteriors /= posteriors.sum(axis=1, keepdims=True)
    sure = probabilities >= [cut.confidence for cut in cuts]
    # Row c: the classes that the users wrongly tagged as c are likely to be in.
    mistaken = (posteriors * np.maximum(sure, SMALLEST)).T @ posteriors
    np.fill_diagonal(mistaken, 0)
    # Half a tag is added to each count, since no error among held-out tags does not mean none.
    right = growth * [cut.right + 0.5 for cut in cuts]
    wrong = np.array([cut.given - cut.right + 0.5 for cut in cuts])
    wrong *= mistaken.sum(axis=1) / (mistaken / growth).sum(axis=1)
    return [float(precision) for precision in right / (right + wrong)]
