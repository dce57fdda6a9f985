"""What the peers for behaviour logs share: reading a log, TF-IDF of its items, a command line."""

import argparse
import pickle
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

USER = "user_id"
MIN_DF = 3  # As in the TF-IDF peer for text. Keeping rarer items costs both peers accuracy.


@dataclass(frozen=True)
class Columns:
    items: list[str]
    values: list[str]
    time: str | None


def read_log(path: Path, join: Path | None, items: list[str], others: list[str]) -> pd.DataFrame:
    """A row an event, with only the columns named. Items and users are categories."""
    wanted, ids = {USER, *items, *others}, dict.fromkeys(items, "category")
    log = pd.read_csv(path, usecols=wanted.__contains__, dtype=ids)
    if join:
        log = log.merge(pd.read_csv(join, usecols=wanted.__contains__, dtype=ids), how="left")
    return log.astype({USER: "category", **ids})


class ItemTfidf:
    """Sublinear TF-IDF of one item column, a row a user."""

    def __init__(self, column: str) -> None:
        self.column = column

    def fit_transform(self, log: pd.DataFrame) -> Any:
        self.items = log[self.column].cat.categories
        counts = self._counts(log)
        common = counts.getnnz(axis=0) >= MIN_DF
        self.items, self.tfidf = self.items[common], TfidfTransformer(sublinear_tf=True)
        return self.tfidf.fit_transform(counts[:, common])

    def transform(self, log: pd.DataFrame) -> Any:
        return self.tfidf.transform(self._counts(log))

    def _counts(self, log: pd.DataFrame) -> Any:
        items = log[self.column].cat.set_categories(self.items).cat.codes.to_numpy()
        users, seen = log[USER].cat.codes.to_numpy(), items >= 0
        shape = len(log[USER].cat.categories), len(self.items)
        return sparse.csr_matrix((np.ones(seen.sum()), (users[seen], items[seen])), shape)


class LogPeer(ABC):
    """Features of each user, and a classifier a target."""

    def __init__(self, columns: Columns) -> None:
        self.columns = columns
        self.tfidfs = [ItemTfidf(column) for column in columns.items]

    @abstractmethod
    def read(self, path: Path, join: Path | None) -> pd.DataFrame: ...

    @abstractmethod
    def features(self, log: pd.DataFrame, *, fit: bool) -> Any:
        """A row for each category of the user column."""

    @abstractmethod
    def classifier(self) -> Any: ...

    def fit(self, log: pd.DataFrame, labels: pd.DataFrame) -> None:
        x, self.models = self.features(log, fit=True), {}
        for target, y in labels.reindex(log[USER].cat.categories).items():
            known = y.notna().to_numpy()
            self.models[target] = self.classifier().fit(x[known], y[known].to_numpy(str))

    def predict(self, log: pd.DataFrame, *, probabilities: bool) -> pd.DataFrame:
        x, tags = self.features(log, fit=False), {}
        for target, model in self.models.items():
            p = model.predict_proba(x)
            tags[target] = model.classes_[p.argmax(axis=1)]
            if probabilities:
                names = [f"{target}_probability_{label}" for label in model.classes_]
                tags.update(zip(names, p.T, strict=True))
        return pd.DataFrame(tags, log[USER].cat.categories.rename(USER))


def main(make: type[LogPeer]) -> None:
    """``train`` and ``predict``, with the product's own spelling of the options."""
    parser = argparse.ArgumentParser()
    parser.add_argument("command", choices=["train", "predict"])
    parser.add_argument("files", nargs="+", type=Path, help="LOG to train, MODEL LOG to predict")
    for option in ["--labels", "--join", "-o"]:
        parser.add_argument(option, type=Path)
    for option in ["--item-column", "--value-column"]:
        parser.add_argument(option, action="append", default=[])
    parser.add_argument("--time-column")
    parser.add_argument("--probabilities", action="store_true")
    given = parser.parse_args()

    if given.command == "train":
        peer = make(Columns(given.item_column, given.value_column, given.time_column))
        peer.fit(peer.read(given.files[0], given.join), pd.read_csv(given.labels, index_col=USER))
        given.o.write_bytes(pickle.dumps(peer, pickle.HIGHEST_PROTOCOL))
    else:
        peer = pickle.loads(given.files[0].read_bytes())
        log = peer.read(given.files[1], given.join)
        peer.predict(log, probabilities=given.probabilities).to_csv(given.o)
