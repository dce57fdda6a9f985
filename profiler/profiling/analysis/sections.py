"""The parts of HTML reports that are about users and their words."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from profiler.evaluate import plots
from profiler.evaluate.language import say, term
from profiler.evaluate.metrics import measure
from profiler.evaluate.report import Section, Table
from profiler.evaluate.tables import figure_row
from profiler.form import Array
from profiler.io.fields import event_counts, event_fields
from profiler.learn.targets import Prediction
from profiler.limits import READABLE_TERM_USERS
from profiler.model.model import Model
from profiler.profiling.analysis.markers import marking_words
from profiler.profiling.analysis.tables import (
    content_of,
    drift_rows,
    group_rows,
    share_rows,
    word_rows,
)
from profiler.profiling.analysis.titles import readable_again
from profiler.profiling.inputs import TEXT, field_columns
from profiler.tasks.job import Dataset, Job, labels_of
from profiler.tasks.reporting import save_report

MOST_BANDS, FEWEST_IN_BAND, MOST_BARS = 5, 20, 40


def amount_section(data: Dataset, predictions: Mapping[str, Prediction], lang: str) -> Section:
    """Each target's score among users who wrote little, and so on up to those who wrote much."""
    lengths = np.array([len(text) for text in data.inputs[TEXT].tolist()])
    unit, by_events = "characters", bool(event_fields(data.inputs.columns))
    if by_events:
        unit, lengths = "events", event_counts(data.inputs)
    figures, rows = [], []
    for name, labels in labels_of(data).items():
        if name in predictions and labels.notna().any():
            bands = list(_bands(unit, lengths, labels, predictions[str(name)]))
            scores = {band[unit]: band["score"] for band in bands}
            intervals = [band["95% interval"] or [band["score"]] * 2 for band in bands]
            figures.append(plots.bars(scores, str(name), term(lang, bands[0]["metric"]), intervals))
            rows += [{"target": name, **band} for band in bands]
    reading = say(
        lang,
        "Users are put in bands of about equal size by how many characters they wrote.",
        "按所写字符数把用户分成人数大致相等的几组。",
    )
    title = say(lang, "Accuracy by amount of text", "准确率与文本量")
    if by_events:
        reading = say(
            lang,
            "Users are put in bands of about equal size by how many events they have.",
            "按行为数把用户分成人数大致相等的几组。",
        )
        title = say(lang, "Accuracy by number of events", "准确率与行为数")
    return Section(title, [reading, *figures, Table(rows)])


def _bands(
    unit: str, lengths: Array, labels: pd.Series, prediction: Prediction
) -> Iterator[dict[str, Any]]:
    known = np.flatnonzero(labels.notna())
    count = int(np.clip(len(known) // FEWEST_IN_BAND, 1, MOST_BANDS))
    bands = np.searchsorted(
        np.quantile(lengths[known], np.arange(1, count) / count), lengths[known]
    )
    for band in np.unique(bands):
        rows = known[bands == band]
        figures = measure(labels.iloc[rows], prediction.take(rows))
        yield {
            unit: f"{lengths[rows].min():,} - {lengths[rows].max():,}",
            "users": len(rows),
            **figure_row(figures, figures["metric"]),
        }


def words_section(model: Model, job: Job) -> Section:
    """The words and items that most mark each class. The job's tables name the items."""
    lang, log = job.lang, list(job.source.locations)
    logs = [job.source] if log and readable_again(log) == log else []
    marks = marking_words(model, tables=[*readable_again(job.options["join"]), *logs])
    tables = [Table(word_rows(classes), name) for name, classes in marks.items()]
    if field_columns(model):
        reading = say(
            lang,
            "The words, items and traits of each field that move the model most towards each "
            "class, strongest first. Only words and items of at least five training users are "
            "listed.",
            "各字段中最能使模型倾向各类别的词、物品和特征，按影响从大到小排列。"
            "只列出至少五位训练用户有过的词和物品。",
        )
        return Section(say(lang, "What marks each class", "各类别的标志"), [reading, *tables])
    reading = say(
        lang,
        "The words that move the model most towards each class, strongest first. Only words that "
        "at least five training users wrote are listed.",
        "最能使模型倾向各类别的词，按影响从大到小排列。只列出至少五位训练用户写过的词。",
    )
    return Section(say(lang, "Top words", "最具区分度的词"), [reading, *tables])


def report_audience(result: Mapping[str, Any], job: Job, path: Path) -> None:
    """Write the report of ``audience``."""
    assert job.model is not None
    save_report(
        job.model.task,
        ("Audience report", "人群报告"),
        _audience_sections(result, job.lang),
        job,
        path,
    )


def _audience_sections(result: Mapping[str, Any], lang: str) -> Iterator[Section]:
    reading = say(
        lang,
        "{users:,} users, of whom {without_text:,} have no {content} and are left out. A share "
        'is corrected for the mistakes that the model made on held-out users; "tagged" is what '
        'counting its tags would give, and "training" is the share among its training users.',
        "共 {users:,} 位用户，其中 {without_text:,} 位没有{content}，未计入。"
        "占比已按模型在留出集上的误差校正；"
        "“标签占比”是直接统计标签的结果，“训练集”是训练用户中的占比。",
        content=content_of(result, lang),
        users=result["users"],
        without_text=result["without_text"],
    )
    summary = [reading, _drift_verdict(result["drifted"], lang)]
    # A report is passed around, and a tiny group's name and shares would tell of its few users.
    groups = result.get("groups", {})
    large = {value: one for value, one in groups.items() if one["users"] >= READABLE_TERM_USERS}
    if len(large) < len(groups):
        small = (
            "Groups of under five users, which are not listed: {n:,}.",
            "不足五位用户的分组未列出：{n:,} 个。",
        )
        summary.append(say(lang, *small, n=len(groups) - len(large)))
    yield Section(say(lang, "Summary", "概要"), summary)
    for name, classes in result["targets"].items():
        shown = sorted(classes, key=lambda row: -row["share"])[:MOST_BARS]
        shares = {row["class"]: row["share"] for row in shown}
        bars = plots.bars(shares, name, term(lang, "share"), [row["interval"] for row in shown])
        tables = [Table(share_rows(result, name))]
        if "by" in result:
            tables.append(Table(group_rows({"groups": large}, name), result["by"]))
        yield Section(name, [bars, *tables])
    reading = say(
        lang,
        "Each measure's mean a user, in training and now. The gap is the largest difference "
        "between the shares of users below any one value.",
        "各项指标在训练集和当前数据中的人均值。差距是两边低于同一取值的用户占比之差的最大值。",
    )
    yield Section(say(lang, "Drift", "数据漂移"), [Table(drift_rows(result, lang)), reading])


def _drift_verdict(drifted: bool, lang: str) -> str:
    if drifted:
        return say(
            lang,
            "The data has drifted from the training data, so the shares may be further off than "
            "their intervals say.",
            "数据已偏离训练数据，占比的实际误差可能大于区间所示。",
        )
    return say(lang, "No drift from the training data was found.", "未发现数据偏离训练数据。")
