"""The parts of a report that are made from scores and predictions alone."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from profiler.evaluate import plots
from profiler.evaluate.language import say, term
from profiler.evaluate.report import Section, Table
from profiler.evaluate.tables import Figures, Rows, details
from profiler.evaluate.truth import class_truth, known_rows, tag_truth
from profiler.learn.targets import Prediction

FITS = {
    "overfit": (
        "The model does much better on its training rows than on new ones (over-fitting).",
        "模型在训练样本上的表现明显好于新样本（过拟合）。",
    ),
    "underfit": (
        "The model is not far ahead of the baseline even on its training rows (under-fitting): "
        "it needs more telling inputs or a richer recipe.",
        "即使在训练样本上，模型也只比基线略好（欠拟合）：需要更有信息量的输入或更强的方案。",
    ),
    "good": (
        "The model does about as well on new rows as on its training rows.",
        "模型在新样本上的表现与训练样本接近。",
    ),
}
MORE_LABELS = {
    True: (
        "Would more labels help? Probably: the held-out score was still improving.",
        "增加标注有帮助吗？很可能有：留出集上的得分仍在改善。",
    ),
    False: (
        "Would more labels help? Little: the held-out score has levelled off.",
        "增加标注有帮助吗？作用不大：留出集上的得分已趋于平稳。",
    ),
}


def headline_section(rows: Rows, lang: str) -> Section:
    """The headline scores, and how to read them."""
    reading = say(
        lang,
        "The baseline is what a simple rule scores on the same rows; unless the task has its own, "
        "that is always giving the commonest class or the mean. The interval shows how far the "
        "score may be off by the luck of the sample.",
        "基线是简单规则在同一批样本上的得分；除非任务另有规定，该规则是始终回答最常见的类别或均值。"
        "区间表示得分因抽样而可能出现的偏差。",
    )
    return Section(say(lang, "Scores", "得分"), [Table(rows), reading] if rows else [])


def target_section(
    title: str, figures: Figures, labels: pd.Series | None, prediction: Prediction | None, lang: str
) -> Section:
    """All that is known of one target. ``labels`` and ``prediction`` are of the same rows."""
    blocks: list[str | Table | Figure] = [
        Table(rows, term(lang, name).capitalize()) for name, rows in details(figures)
    ]
    if "confusion" in figures:
        blocks.append(plots.confusion(**figures["confusion"], lang=lang))
    if labels is not None and prediction is not None:
        blocks += _prediction_plots(*known_rows(labels, prediction), lang)
    if curve := figures.get("learning_curve"):
        blocks += [plots.learning_curve(curve["points"], figures["metric"], lang=lang)]
        blocks += [curve_reading(curve, lang)]
    return Section(title, blocks)


def curve_reading(curve: Mapping[str, Any], lang: str = "en") -> str:
    """What `read_curve` found, in words."""
    parts = MORE_LABELS[curve["more_labels_help"]], FITS[curve["fit"]]
    return say(lang, " ", "").join(say(lang, *wordings) for wordings in parts)


def _prediction_plots(labels: pd.Series, prediction: Prediction, lang: str) -> list[Figure]:
    target, decisions = prediction.target, prediction.decisions
    if target.type == "number":
        return [plots.residuals(target.encode(labels)[:, 0], decisions, lang=lang)]
    if prediction.probabilities is None or prediction.confidence is None:
        return []
    if target.type == "tags":
        true = tag_truth(labels, target)[0][:, : decisions.shape[1]]
        return [plots.calibration(prediction.probabilities.ravel(), true.ravel(), lang=lang)]
    right = class_truth(labels, target)[0] == decisions
    drawers = plots.precision_by_coverage, plots.calibration
    return [draw(prediction.confidence, right, lang=lang) for draw in drawers]
