"""The library leaves the settings of the process as it found them."""

import csv
import logging
import warnings

import matplotlib
import pandas as pd
import sklearn

from profiler import get_task
from profiler.evaluate import plots
from profiler.evaluate.canvas import to_svg
from profiler.parallel import in_order


def state():
    loggers = [logging.getLogger(name) for name in (None, "profiler")]
    return {
        "warning filters": list(warnings.filters),
        "csv field limit": csv.field_size_limit(),
        "rcParams": dict(matplotlib.rcParams.copy()),
        "scikit-learn": sklearn.get_config(),
        "logging": [(one.level, one.propagate, [*one.handlers], [*one.filters]) for one in loggers],
    }


def test_training_scoring_and_reports_change_no_setting(searchers, tmp_path):
    import gensim.models  # noqa: F401  (a library may add a filter of its own when imported)

    users, labels = searchers(40)
    data, task = tmp_path / "users.csv", get_task("users")
    table = pd.DataFrame({"user_id": range(40), "text": map("\t".join, users), **labels})
    table.to_csv(data, index=False)
    before = state()
    model = task.train(data, jobs=2, report=tmp_path / "report.html", lang="zh")
    assert len(task.predict(model, data)) == 40
    drawn = set(in_order(lambda _: to_svg(plots.bars({"口红": 1}, "词")), range(4), 4))
    assert state() == before and len(drawn) == 1
