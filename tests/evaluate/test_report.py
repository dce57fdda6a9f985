import re
from html import unescape

import numpy as np
import pandas as pd
import pytest

from profiler.evaluate import plots
from profiler.evaluate.canvas import to_svg
from profiler.evaluate.curves import read_curve
from profiler.evaluate.metrics import measure
from profiler.evaluate.report import Section, Table, write_report
from profiler.evaluate.sections import headline_section, target_section
from profiler.evaluate.tables import headlines
from profiler.learn.targets import Prediction, Target

MARKUP = "<i>x</i>"
CLASSES = ["女性", MARKUP, "$5_$10"]


def texts(figure):
    return [unescape(text) for text in re.findall(r"<text[^>]*>([^<]*)", to_svg(figure))]


def write_sample(path, lang):
    probabilities = np.random.default_rng(0).dirichlet([1, 1, 1], 90)
    prediction = Prediction(
        Target(MARKUP, "class", CLASSES), probabilities.argmax(1), probabilities
    )
    labels = pd.Series([*CLASSES, None, "a\x00\ud800"] * 18, dtype=object)
    figures = measure(labels, prediction)
    points = [{"rows": rows, "training": 0.99, "held_out": rows / 100} for rows in (20, 40)]
    figures["learning_curve"] = read_curve(points, "accuracy")
    sections = [
        headline_section(headlines({MARKUP: figures}), lang),
        target_section(MARKUP, figures, labels, prediction, lang),
        Section(MARKUP, [MARKUP, Table([{MARKUP: MARKUP}], MARKUP)]),
    ]
    write_report(path, MARKUP, sections, lang=lang, subtitle=MARKUP)
    return path.read_text("utf-8")


@pytest.fixture(scope="module")
def chinese(tmp_path_factory):
    return write_sample(tmp_path_factory.mktemp("report") / "报告.html", "zh")


def test_a_report_needs_nothing_else_and_keeps_text_as_text(chinese):
    assert not re.search(r"https?:|<script|<link|<img|<i>|@import", chinese)
    assert chinese.count("<svg") == 4
    assert "&lt;i&gt;x&lt;/i&gt;" in chinese
    assert ">$5_$10</text>" in chinese


def test_a_report_is_in_one_language(chinese, tmp_path):
    english = write_sample(tmp_path / "report.html", "en")
    for words, translated in [
        ("Confusion matrix", "混淆矩阵"),
        ("Precision against coverage", "精确率与覆盖率"),
        ("Would more labels help? Probably", "很可能有"),
        ("over-fitting", "过拟合"),
        ("balanced accuracy", "平衡准确率"),
    ]:
        assert (words in english, words in chinese) == (True, False)
        assert (translated in english, translated in chinese) == (False, True)


@pytest.mark.parametrize("width", [420, 1200])
def test_a_browser_lays_the_report_out(browser, chinese, tmp_path, width):
    (tmp_path / "report.html").write_text(chinese, "utf-8")
    browser.show((tmp_path / "report.html").as_uri(), width)
    seen = browser.execute_script("""
        const box = node => node.getBoundingClientRect();
        const labels = [...document.querySelectorAll('svg text')];
        const cut = labels.filter(node => {
            const text = box(node), plot = box(node.ownerSVGElement);
            return !text.width || text.left < plot.left - 1 || text.right > plot.right + 1;
        });
        return {
            labels: labels.map(node => node.textContent), cut: cut.map(node => node.textContent),
            markup: document.querySelectorAll('i').length,
            width: document.documentElement.scrollWidth,
        };
    """)
    assert {"混淆矩阵", *CLASSES} <= set(seen["labels"])
    assert (seen["cut"], seen["markup"]) == ([], 0)
    assert seen["width"] <= width


def test_a_large_confusion_matrix_says_that_it_is_cut():
    shown = texts(plots.confusion([f"c{n}" for n in range(200)], np.diag(np.arange(200))))
    assert {"Confusion matrix (15 largest classes)", "c199"} <= set(shown)
    assert "c0" not in shown


def test_a_column_is_shown_against_a_number_or_a_class():
    age = pd.Series([*range(80), np.nan], name="age")
    figure = plots.column_against_target(age, (age * 2).fillna(7).rename("spend"), numeric=True)
    assert [bar.get_width() for bar in figure.axes[0].patches] == [*range(9, 150, 20), 7]
    assert {"0 to 9", "(missing)", "mean spend"} <= set(texts(figure))
    port, lived = pd.Series(["S", "S", "C", ""], name="港口"), pd.Series(["_y", "n", "_y", None])
    figure = plots.column_against_target(port, lived, lang="zh")
    assert [bar.get_width() for bar in figure.axes[0].patches] == [0.5, 1, 0.5, 0]
    assert {"港口", "_y"} <= set(texts(figure))


def test_the_other_plots_draw_what_they_are_given():
    losses = plots.training_loss([3, 2, 1], [4, 3, 3], of="net").axes[0]
    assert [list(line.get_ydata()) for line in losses.lines] == [[3, 2, 1], [4, 3, 3]]
    residuals = plots.residuals(np.array([3.0]), np.array([1.0])).axes[0]
    assert residuals.lines[-1].get_xydata().tolist() == [[1, 2]]
    weights = plots.importances({"small": 0.1, "large": -2}).axes[0]
    assert [bar.get_width() for bar in weights.patches] == [-2, 0.1]
