"""Each user's counts, statistics of values, rhythm and SVD of items, under LightGBM."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.decomposition import TruncatedSVD

from benchmarks.peers.log_script import USER, Columns, LogPeer, main, read_log

COMPONENTS = 32
STATISTICS = ["mean", "std", "min", "max", "sum"]


class Aggregates(LogPeer):
    def read(self, path: Path, join: Path | None) -> pd.DataFrame:
        time = [self.columns.time] if self.columns.time else []
        return read_log(path, join, self.columns.items, [*self.columns.values, *time])

    def features(self, log: pd.DataFrame, *, fit: bool) -> Any:
        if fit:
            self.svds = []
            components = []
            for tfidf in self.tfidfs:
                x = tfidf.fit_transform(log)
                self.svds.append(TruncatedSVD(min(COMPONENTS, x.shape[1] - 1), random_state=0))
                components.append(self.svds[-1].fit_transform(x))
        else:
            pairs = zip(self.tfidfs, self.svds, strict=True)
            components = [svd.transform(tfidf.transform(log)) for tfidf, svd in pairs]
        return np.hstack([aggregates(log, self.columns).to_numpy(float), *components])

    def classifier(self) -> Any:
        # n_jobs=0 takes every core, unless the harness has set OMP_NUM_THREADS to share them.
        return LGBMClassifier(
            n_estimators=150, num_leaves=15, learning_rate=0.05, n_jobs=0, verbose=-1
        )


def aggregates(log: pd.DataFrame, columns: Columns) -> pd.DataFrame:
    users = log.groupby(USER, observed=False)
    events = users.size()
    parts = [events, users[columns.items].nunique()]
    parts += [users[value].agg(STATISTICS) for value in columns.values]
    if columns.time:
        # A log repeats its times, so each distinct one is parsed once.
        codes, distinct = log[columns.time].factorize(use_na_sentinel=False)
        times = pd.Series(pd.to_datetime(distinct).take(codes))
        for slot, slots in [(times.dt.hour, 24), (times.dt.day_of_week, 7)]:
            keys = [log[USER], pd.Categorical(slot, range(slots))]
            parts.append(log.groupby(keys, observed=False).size().unstack().div(events, axis=0))
        days = (times - pd.Timestamp(0)) / pd.Timedelta(days=1)
        parts.append(days.groupby(log[USER], observed=False).agg(["min", "max"]))
    return pd.concat(parts, axis=1)


if __name__ == "__main__":
    main(Aggregates)
