"""What the text peers share: reading users, cutting words, and one command line."""

import argparse
import pickle
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import rjieba

SOGOU_TARGETS = ["age", "gender", "education"]


class Peer(ABC):
    @abstractmethod
    def fit(self, texts: Sequence[str], labels: pd.DataFrame) -> None: ...

    @abstractmethod
    def predict(self, texts: Sequence[str]) -> dict[str, Any]:
        """Each target's predicted labels."""

    def save(self, folder: Path) -> None:
        with (folder / "peer.pickle").open("wb") as file:
            pickle.dump(vars(self), file, protocol=pickle.HIGHEST_PROTOCOL)

    def load(self, folder: Path) -> None:
        with (folder / "peer.pickle").open("rb") as file:
            vars(self).update(pickle.load(file))


def read_users(path: Path) -> pd.DataFrame:
    """A row a user, indexed by id: the labels (missing where unknown), and ``text``, tab-joined."""
    if path.suffix == ".TRAIN":
        with path.open(encoding="gb18030", newline="\n") as lines:
            rows = [line.rstrip("\n").split("\t", 4) for line in lines]
        users = pd.DataFrame(rows, columns=["user_id", *SOGOU_TARGETS, "text"], dtype=object)
        users[SOGOU_TARGETS] = users[SOGOU_TARGETS].where(users[SOGOU_TARGETS] != "0")
        return users.set_index("user_id")
    table = pd.read_csv(path, dtype=object, keep_default_na=False)
    if table["user_id"].is_unique:
        return table.set_index("user_id")
    joins: dict[str, Any] = dict.fromkeys(table.columns.drop("user_id"), "first")
    return table.groupby("user_id", sort=False).agg(joins | {"text": "\t".join})


def words(text: str) -> list[str]:
    return [word for word in rjieba.cut(text.lower()) if not word.isspace()]


def known(labels: pd.DataFrame) -> Iterator[tuple[str, Any, Any]]:
    """Each target's name, the positions of the users whose label is known, and those labels."""
    for target, column in labels.items():
        [rows] = column.notna().to_numpy().nonzero()
        yield str(target), rows, column.to_numpy(str)[rows]


def main(make: Callable[..., Peer]) -> None:
    """Train a peer or load it, and then save it, tag users with it, or both."""
    parser = argparse.ArgumentParser()
    parser.add_argument("variant", nargs="*", help="passed to the peer")
    for option in ["--train", "--model", "--tag", "--out"]:
        parser.add_argument(option, type=Path)
    arguments = parser.parse_args()

    peer = make(*arguments.variant)
    if arguments.train:
        users = read_users(arguments.train)
        peer.fit(users.pop("text").tolist(), users)
        if arguments.model:
            peer.save(arguments.model)
    else:
        peer.load(arguments.model)
    if arguments.tag:
        users = read_users(arguments.tag)
        pd.DataFrame(peer.predict(users["text"].tolist()), users.index).to_csv(arguments.out)
