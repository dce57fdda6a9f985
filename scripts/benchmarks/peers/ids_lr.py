"""Sublinear TF-IDF of each item column, side by side, under default logistic regression."""

from pathlib import Path
from typing import Any

import pandas as pd
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from benchmarks.peers.log_script import LogPeer, main, read_log


class IdsLr(LogPeer):
    def read(self, path: Path, join: Path | None) -> pd.DataFrame:
        return read_log(path, join, self.columns.items, [])

    def features(self, log: pd.DataFrame, *, fit: bool) -> Any:
        blocks = [one.fit_transform(log) if fit else one.transform(log) for one in self.tfidfs]
        return sparse.hstack(blocks, format="csr")

    def classifier(self) -> Any:
        return LogisticRegression(max_iter=300)


if __name__ == "__main__":
    main(IdsLr)
