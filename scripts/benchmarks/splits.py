"""The text data, as files to train on and files to tag: real sets by fold, and the workload."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from benchmarks.harness import Bench
from benchmarks.peers.script import read_users

TEXT_SETS = ["weibo_gender", "pan15_en", "pan_blogs", "thucnews", "waimai", "shopping"]
LARGE_SETS = ["thucnews", "waimai", "shopping"]  # 5,000 users or more
FOLDS = 5
WORKLOAD_USERS = 100_000
FURTHER_USERS = 5000


@dataclass(frozen=True)
class Split:
    name: str
    train: Path
    test: Path
    truth: pd.DataFrame  # the test users' labels, indexed by id


def read_set(bench: Bench, name: str) -> pd.DataFrame:
    return pd.read_csv(bench.data / "text" / f"{name}.csv", dtype=object, keep_default_na=False)


def in_fold(rows: pd.DataFrame, fold: int) -> pd.Series:
    return rows["user_id"].astype(int) % FOLDS == fold


def write_split(bench: Bench, name: str, train: pd.DataFrame, test: pd.DataFrame) -> Split:
    """The test file gets no labels, so that nothing measured can see them."""
    folder = bench.folder(name)
    train.to_csv(folder / "train.csv", index=False)
    test[["user_id", "text"]].to_csv(folder / "test.csv", index=False)
    truth = test.drop(columns="text").drop_duplicates("user_id").set_index("user_id")
    return Split(name, folder / "train.csv", folder / "test.csv", truth)


def fold_splits(bench: Bench, name: str, rows: pd.DataFrame, folds: int) -> list[Split]:
    tests = [in_fold(rows, fold) for fold in range(folds)]
    return [
        write_split(bench, f"{name}-{fold}", rows[~test], rows[test])
        for fold, test in enumerate(tests)
    ]


def text_splits(bench: Bench, name: str) -> list[Split]:
    """A user's fold is the id modulo 5. A small set pools all folds; a large one tests fold 0."""
    return fold_splits(bench, name, read_set(bench, name), 1 if name in LARGE_SETS else FOLDS)


def workload(bench: Bench, users: int, first_user: int = 0) -> Path:
    """A file of the Sogou contest's shape. Its labels are tied to its queries by invention."""
    script = bench.data.parent / "make_workload.py"
    options = [f"--users={users}", f"--first-user={first_user}"]
    return bench.cached(
        f"workload-{users}-from-{first_user}.TRAIN" if first_user else f"workload-{users}.TRAIN",
        lambda path: subprocess.run([sys.executable, script, path, *options], check=True),
    )


def workload_split(bench: Bench, users: int, further_users: int = FURTHER_USERS) -> Split:
    users, further_users = bench.scaled(users), bench.scaled(further_users)
    test = workload(bench, further_users, first_user=WORKLOAD_USERS)
    truth = read_users(test).drop(columns="text")
    return Split(f"workload-{users}-{further_users}", workload(bench, users), test, truth)
