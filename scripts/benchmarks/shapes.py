"""Problems of shapes that nothing was tuned on. They are for timing: their labels are made up."""

import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Bench
from benchmarks.peers.script import read_users
from benchmarks.splits import Split, read_set, write_split

SEED = 7
CLASSES = 200
TARGETS = 20
POSTS_A_USER = 20
FEWEST_USERS = 100  # However small a trial, each class needs some.


def other_seed(bench: Bench, to_train: int, to_tag: int) -> Split:
    to_train, to_tag = _sizes(bench, to_train, to_tag)
    script, users = bench.data.parent / "make_workload.py", to_train + to_tag

    def write(path: Path) -> None:
        options = [f"--users={users}", f"--seed={SEED}"]
        subprocess.run([sys.executable, script, path, *options], check=True)

    lines = bench.cached(f"workload-{users}-seed-{SEED}.TRAIN", write).read_bytes().splitlines(True)
    folder = bench.folder(name := f"seed-{to_train}")
    train, test = folder / "train.TRAIN", folder / "test.TRAIN"
    train.write_bytes(b"".join(lines[:to_train]))
    test.write_bytes(b"".join(lines[to_train:]))
    return Split(name, train, test, read_users(test).drop(columns="text"))


def long_english(bench: Bench, to_train: int, to_tag: int) -> Split:
    """A user is twenty blog posts, drawn from those by one gender."""
    to_train, to_tag = _sizes(bench, to_train, to_tag)
    posts, random = read_set(bench, "pan_blogs"), np.random.default_rng(SEED)
    pools = {gender: texts.to_numpy() for gender, texts in posts.groupby("gender")["text"]}
    genders = random.choice(list(pools), to_train + to_tag)
    texts = [" ".join(random.choice(pools[gender], POSTS_A_USER)) for gender in genders]
    return _split(bench, "english", pd.DataFrame({"gender": genders, "text": texts}), to_train)


def many_classes(bench: Bench, to_train: int, to_tag: int) -> Split:
    """Headlines, sorted by topic and then by their text, and cut into equal classes."""
    to_train, to_tag = _sizes(bench, to_train, to_tag, fewest=5 * CLASSES)
    rows = read_set(bench, "thucnews").sort_values(["topic", "text"])[["text"]]
    rows.insert(0, "shelf", [f"c{place * CLASSES // len(rows)}" for place in range(len(rows))])
    return _split(bench, "classes", rows.sample(to_train + to_tag, random_state=SEED), to_train)


def many_targets(bench: Bench, to_train: int, to_tag: int) -> Split:
    """Reviews. Each target says whether one holds one of the commonest characters."""
    to_train, to_tag = _sizes(bench, to_train, to_tag)
    texts = read_set(bench, "shopping")["text"].sample(to_train + to_tag, random_state=SEED)
    commonest = Counter(filter(str.isalpha, "".join(texts))).most_common(TARGETS)
    labels = {
        f"has_{rank}": np.where(texts.str.contains(character), "yes", "no")
        for rank, (character, _) in enumerate(commonest)
    }
    return _split(bench, "targets", pd.DataFrame({**labels, "text": texts}), to_train)


def _sizes(bench: Bench, to_train: int, to_tag: int, fewest: int = FEWEST_USERS) -> tuple[int, int]:
    return max(bench.scaled(to_train), fewest), max(bench.scaled(to_tag), FEWEST_USERS)


def _split(bench: Bench, name: str, rows: pd.DataFrame, to_train: int) -> Split:
    rows = rows.reset_index(drop=True).reset_index(names="user_id")
    return write_split(bench, f"{name}-{to_train}", rows[:to_train], rows[to_train:])
