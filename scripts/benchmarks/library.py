"""Time the product or a peer inside one process: fit, a batch, and one user at a time."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from statistics import median

from benchmarks.peers.script import read_users

SINGLE_USERS = 200


def _seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def main(estimator: str, train: str, test: str) -> None:
    """Print the seconds of each step. ``estimator`` names a class, as ``module:Class``."""
    model, labels = resolve_name(estimator)(), read_users(Path(train))
    texts = read_users(Path(test))["text"].tolist()
    fit = _seconds(model.fit, labels.pop("text").tolist(), labels)
    model.predict(texts[:1])  # Loading on first use is no part of a call's cost.
    batch = _seconds(model.predict, texts)
    single = median(_seconds(model.predict, [text]) for text in texts[:SINGLE_USERS])
    print(json.dumps({"fit": fit, "batch": batch, "single": single}))


if __name__ == "__main__":
    main(*sys.argv[1:])
