"""Plots for reports and notebooks. Each returns a matplotlib figure."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from profiler.evaluate import reliability
from profiler.evaluate.canvas import BLUE, GREY, ORANGE, canvas, figure_of, label
from profiler.evaluate.language import say, term
from profiler.form import Array

#: A plot with more than this is unreadable, so it shows the largest classes or bars, or a sample.
MOST_CLASSES, MOST_BARS, MOST_POINTS = 15, 15, 1_000


def confusion(labels: Sequence[Any], counts: Any, *, lang: str = "en") -> Figure:
    """Plot a confusion matrix, shaded by the share of each true class.

    Parameters
    ----------
    labels : sequence
        The classes. Only the 15 largest are shown.
    counts : array-like
        A row for each true class, and a column for each predicted one.
    lang : {"en", "zh"}, default "en"
        The language of the title and axes.

    Returns
    -------
    Figure
        The plot.

    Examples
    --------
    >>> from profiler.evaluate import plots
    >>> figure = plots.confusion(["f", "m"], [[40, 10], [5, 45]])
    """
    matrix = np.asarray(counts)
    actual = matrix.sum(axis=1)
    kept = np.sort(np.argsort(-actual, kind="stable")[:MOST_CLASSES])
    shares = (matrix / np.maximum(actual, 1)[:, None])[np.ix_(kept, kept)]
    title = say(lang, "Confusion matrix", "混淆矩阵")
    if len(kept) < len(labels):
        title += say(lang, " ({n} largest classes)", "（最大的 {n} 类）", n=len(kept))
    x, y = say(lang, "predicted", "预测类别"), say(lang, "true", "真实类别")
    with canvas(title, x, y, 3.1 if len(kept) < 7 else 4.2) as axes:
        axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1)
        middles, names = np.arange(len(kept)) + 0.5, [label(labels[one]) for one in kept]
        crowded = max(map(len, names)) * len(names) > 24
        slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
        axes.set_xticks(middles, names, **(slant if crowded else {}))
        axes.set_yticks(middles, names)
        axes.invert_yaxis()
        size = min(9, 56 / len(kept))
        for (row, column), share in np.ndenumerate(shares):
            count, colour = matrix[kept[row], kept[column]], "white" if share > 0.55 else "black"
            place = column + 0.5, row + 0.5
            axes.text(*place, str(count), ha="center", va="center", color=colour, size=size)
    return figure_of(axes)


def precision_by_coverage(confidence: Array, right: Array, *, lang: str = "en") -> Figure:
    """Plot how often decisions are right when only the surest are kept.

    Parameters
    ----------
    confidence : array
        The probability of each decision.
    right : array of bool
        Whether each was right.
    lang : {"en", "zh"}, default "en"
        The language of the title and axes.

    Returns
    -------
    Figure
        The plot.

    Examples
    --------
    >>> import numpy as np
    >>> from profiler.evaluate import plots
    >>> figure = plots.precision_by_coverage(np.array([0.9, 0.6]), np.array([True, False]))
    """
    _, coverage, precision = reliability.precision_by_coverage(confidence, right)
    # The first few decisions alone would swing between 0 and 1.
    start = min(1, max(0.02, 20 / len(right)))
    shown = np.unique(np.searchsorted(coverage, np.linspace(start, 1, 100)))
    title = say(lang, "Precision against coverage", "精确率与覆盖率")
    x = say(lang, "share tagged, surest first", "覆盖率（置信度从高到低）")
    with canvas(title, x, term(lang, "precision")) as axes:
        axes.plot(coverage[shown], precision[shown], ".-", color=BLUE, markersize=3)
        axes.set_xlim(0, 1.02)
        axes.set_ylim(max(0, precision[shown].min() - 0.1), 1.01)
        _in_percent(axes)
    return figure_of(axes)


def calibration(confidence: Array, right: Array, *, lang: str = "en") -> Figure:
    """Plot confidence against how often it was right. A point's area is its share of decisions.

    Parameters
    ----------
    confidence : array
        The probability of each decision.
    right : array of bool
        Whether each was right.
    lang : {"en", "zh"}, default "en"
        The language of the title and axes.

    Returns
    -------
    Figure
        The plot.

    Examples
    --------
    >>> import numpy as np
    >>> from profiler.evaluate import plots
    >>> figure = plots.calibration(np.array([0.9, 0.6]), np.array([True, False]))
    """
    mean, share, counts = reliability.calibration(confidence, right)
    x, y = say(lang, "confidence", "置信度"), say(lang, "share right", "实际正确率")
    with canvas(say(lang, "Calibration", "概率校准"), x, y) as axes:
        axes.plot([0, 1], [0, 1], "--", color=GREY, label=say(lang, "ideal", "理想"))
        axes.plot(mean, share, color=BLUE, linewidth=1)
        axes.scatter(mean, share, s=8 + 200 * counts / counts.sum(), color=BLUE)
        axes.legend(loc="upper left")
        _in_percent(axes)
    return figure_of(axes)


def learning_curve(points: Sequence[Mapping[str, Any]], metric: str, *, lang: str = "en") -> Figure:
    """Plot the score on training rows and on held-out rows, by the number of training rows.

    Parameters
    ----------
    points : sequence of dict
        Each has ``rows``, and the scores ``training`` and ``held_out``.
    metric : str
        The name of the score.
    lang : {"en", "zh"}, default "en"
        The language of the title and axes.

    Returns
    -------
    Figure
        The plot.

    Examples
    --------
    >>> from profiler.evaluate import plots
    >>> points = [{"rows": n, "training": 0.9, "held_out": 0.9 - 20 / n} for n in (100, 200)]
    >>> figure = plots.learning_curve(points, "accuracy")
    """
    title, x = say(lang, "Learning curve", "学习曲线"), say(lang, "training rows", "训练样本数")
    names = {"training": say(lang, "training", "训练集"), "held_out": _held_out(lang)}
    with canvas(title, x, term(lang, metric)) as axes:
        rows = [point["rows"] for point in points]
        for (key, name), colour in zip(names.items(), (ORANGE, BLUE), strict=True):
            axes.plot(rows, [point[key] for point in points], "o-", color=colour, label=name)
        axes.set_xlim(left=0)
        axes.legend()
    return figure_of(axes)


def training_loss(training: Any, held_out: Any = (), *, of: str = "", lang: str = "en") -> Figure:
    """Plot the loss after each epoch or round.

    Parameters
    ----------
    training : sequence of float
        The losses on the training rows.
    held_out : sequence of float, default ()
        The losses on held-out rows, if there are any.
    of : str, default ""
        The name of the member, for the title.
    lang : {"en", "zh"}, default "en"
        The language of the title and axes.

    Returns
    -------
    Figure
        The plot.

    Examples
    --------
    >>> from profiler.evaluate import plots
    >>> figure = plots.training_loss([0.9, 0.5, 0.3], [0.9, 0.6, 0.6], of="network")
    """
    title = say(lang, "Training loss", "训练损失") + (f": {label(of)}" if of else "")
    with canvas(title, say(lang, "epoch", "轮次"), say(lang, "loss", "损失")) as axes:
        lines = (
            (training, ORANGE, say(lang, "training", "训练集")),
            (held_out, BLUE, _held_out(lang)),
        )
        for losses, colour, name in lines:
            if len(losses):
                axes.plot(np.arange(len(losses)) + 1, losses, color=colour, label=name)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.legend()
    return figure_of(axes)


def residuals(true: Array, predicted: Array, *, lang: str = "en") -> Figure:
    """Plot the errors of predicted numbers against the predictions, for up to 1,000 rows.

    Parameters
    ----------
    true : array
        The real values.
    predicted : array
        The predictions, in the same order.
    lang : {"en", "zh"}, default "en"
        The language of the title and axes.

    Returns
    -------
    Figure
        The plot.

    Examples
    --------
    >>> import numpy as np
    >>> from profiler.evaluate import plots
    >>> figure = plots.residuals(np.array([10, 20, 30]), np.array([12, 19, 27]))
    """
    rows = _sample(len(true))
    x, y = say(lang, "predicted", "预测值"), say(lang, "true - predicted", "真实值 - 预测值")
    with canvas(say(lang, "Residuals", "残差"), x, y) as axes:
        axes.axhline(0, color=GREY, linestyle="--")
        axes.plot(predicted[rows], (true - predicted)[rows], ".", color=BLUE, alpha=0.5)
        axes.locator_params(nbins=5)
    return figure_of(axes)


def importances(
    weights: Mapping[Any, float], title: str | None = None, *, lang: str = "en"
) -> Figure:
    """Plot the 15 largest of some coefficients or importances.

    Parameters
    ----------
    weights : mapping
        A number for each name. They are ranked by size, whatever their sign.
    title : str, optional
        By default, "Importance".
    lang : {"en", "zh"}, default "en"
        The language of the default title.

    Returns
    -------
    Figure
        The plot.

    Examples
    --------
    >>> from profiler.evaluate import plots
    >>> figure = plots.importances({"气温": -1.9, "周五": 0.7}, lang="zh")
    """
    largest = sorted(weights.items(), key=lambda item: -abs(item[1]))[:MOST_BARS]
    return bars(dict(largest), title or say(lang, "Importance", "重要性"))


def bars(values: Mapping[Any, float], title: str, x: str = "", intervals: Any = None) -> Figure:
    """Plot a horizontal bar for each name, in the order given.

    Parameters
    ----------
    values : mapping
        The length of each name's bar.
    title : str
        The plot's title.
    x : str, default ""
        The label of the horizontal axis.
    intervals : array-like, optional
        A low and a high end for each bar, drawn as error bars.

    Returns
    -------
    Figure
        The plot.

    Examples
    --------
    >>> from profiler.evaluate import plots
    >>> figure = plots.bars({"f": 0.4, "m": 0.6}, "Gender", "share", [[0.3, 0.5], [0.5, 0.7]])
    """
    lengths = np.array(list(values.values()), dtype=float)
    # A list, because Matplotlib 3.8 warns of an array that holds the interval of a single bar.
    errors = None if intervals is None else np.abs(np.transpose(intervals) - lengths).tolist()
    with canvas(title, x, height=max(2.2, 1 + 0.2 * len(values))) as axes:
        colours = [ORANGE if length < 0 else BLUE for length in lengths]
        axes.barh(range(len(values)), lengths, xerr=errors, color=colours, height=0.7)
        axes.set_yticks(range(len(values)), [label(name) for name in values])
        axes.locator_params(axis="x", nbins=5)
        axes.invert_yaxis()
    return figure_of(axes)


def column_against_target(
    column: pd.Series, target: pd.Series, *, numeric: bool = False, lang: str = "en"
) -> Figure:
    """Plot how a target varies with the values of one column.

    Parameters
    ----------
    column : Series
        An input. Many different numbers or dates are cut into bins of equal size.
    target : Series
        The labels of the same rows. Missing ones are left out.
    numeric : bool, default False
        Plot the target's mean. By default it is a class, and each class's share is plotted.
    lang : {"en", "zh"}, default "en"
        The language of the axes.

    Returns
    -------
    Figure
        The plot.

    Examples
    --------
    >>> import pandas as pd
    >>> from profiler.evaluate import plots
    >>> rows = pd.DataFrame({"plan": ["basic", "family", "basic"], "left": ["yes", "no", "no"]})
    >>> figure = plots.column_against_target(rows["plan"], rows["left"])
    """
    known = target.notna().to_numpy()
    groups, truth = _groups(column[known], lang), target[known].to_numpy()
    title = label(column.name)
    if numeric:
        means = pd.Series(truth, dtype=float).groupby(groups, observed=True).mean()
        return bars(
            means.to_dict(), title, say(lang, "mean {of}", "{of} 均值", of=label(target.name))
        )
    shares = pd.crosstab(groups, truth, normalize="index")
    shares = shares[shares.mean().nlargest(8).index.sort_values()]
    x = say(lang, "share of each {of}", "{of} 各类占比", of=label(target.name))
    with canvas(title, x, height=max(2.2, 1 + 0.2 * len(shares))) as axes:
        starts = shares.cumsum(axis=1) - shares
        drawn = [axes.barh(range(len(shares)), shares[one], 0.7, starts[one]) for one in shares]
        axes.set_yticks(range(len(shares)), [label(name) for name in shares.index])
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.invert_yaxis()
        # Named afterwards, as Matplotlib 3.8 leaves out an entry whose name starts with "_".
        legend = axes.legend(drawn, ["?"] * len(drawn), loc="upper left", bbox_to_anchor=(1, 1))
        for text, name in zip(legend.get_texts(), shares, strict=True):
            text.set_text(label(name))
    return figure_of(axes)


def _groups(column: pd.Series, lang: str) -> pd.Categorical:
    if column.dtype.kind in "iufM" and column.nunique() > MOST_BARS:
        ranges = column.groupby(pd.qcut(column, 8, labels=False, duplicates="drop"))
        column = ranges.transform("min")
        ends = ranges.agg(["min", "max"]).map(_short)
        names = dict(
            zip(ranges.min(), ends["min"] + say(lang, " to ", " 至 ") + ends["max"], strict=True)
        )
    else:
        commonest = column.value_counts().index[:MOST_BARS]
        values = commonest.sort_values() if column.dtype.kind in "iufM" else commonest
        names = {value: _short(value) for value in values if value != ""}
    other, missing = say(lang, "(other)", "（其他）"), say(lang, "(missing)", "（缺失）")
    named = (
        column.map(names).astype(object).fillna(other).mask(column.isna() | (column == ""), missing)
    )
    return pd.Categorical(named, list(dict.fromkeys([*names.values(), other, missing])))


def _short(value: Any) -> str:
    if isinstance(value, pd.Timestamp):
        return f"{value:%y-%m-%d}"
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1e4 else f"{value:,.0f}"
    return str(value)


def _sample(rows: int) -> Array:
    return np.random.default_rng(0).permutation(rows)[:MOST_POINTS]


def _held_out(lang: str) -> str:
    return say(lang, "held out", "留出集")


def _in_percent(axes: Axes) -> None:
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.grid(alpha=0.25)
