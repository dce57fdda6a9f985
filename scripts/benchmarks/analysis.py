"""Whether the analyses can be trusted: evidence, --min-precision, audience shares and the audit."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.harness import Bench
from benchmarks.methods import PROFILER
from benchmarks.splits import Split, read_set, text_splits
from profiler import Profiler, load, read_users
from profiler.profiling.vocabulary import places, word_cutter

SETS = ["weibo_gender", "pan_blogs", "thucnews", "waimai", "shopping"]
PRECISIONS = [0.8, 0.9, 0.95]
#: The estimate of precision is measured at this promise, on classes with at least this many tags.
ESTIMATED_PROMISE, FEWEST_TAGS = 0.8, 20
#: For each set, over all its folds.
EXPLAINED_USERS, SHIFTS = 30, 30
WORDS_REMOVED = 3
FLIPPED = 0.05

Texts = Sequence[list[str]]
#: A model, users that it has not seen, and their labels.
Test = tuple[Profiler, Texts, pd.DataFrame]


def run(bench: Bench) -> None:
    splits = {name: text_splits(bench, name) for name in bench.chosen(SETS)}
    bench.together(
        lambda split: bench.product("train", split.train, "-o", PROFILER.model(bench, split)),
        [split for folds in splits.values() for split in folds],
    )
    for name, folds in splits.items():
        tests = [opened(bench, split) for split in folds]
        for report in (report_evidence, report_precision, report_audience):
            report(bench, name, tests)
    if "thucnews" in splits:
        report_audit(bench)


def opened(bench: Bench, split: Split) -> Test:
    users = read_users(split.test)
    truth = split.truth.loc[users.ids].reset_index(drop=True)
    return load(PROFILER.model(bench, split)), list(users.texts), truth


def removal_drops(model: Profiler, users: Texts) -> Iterator[tuple[float, float]]:
    """For each tag, the fall in its probability without its top words, and without random ones."""
    rng, cutter = np.random.default_rng(0), word_cutter(model.model_)
    for user in users:
        evidence = model.explain(user, top=WORDS_REMOVED)
        words = sorted({text[a:b] for text in user for _, a, b in places(cutter, text)})
        for entry in evidence["targets"]:
            spans = [word["places"][0] for word in entry["words"]]
            top = [evidence["texts"][text][start:end] for text, start, end in spans]
            chosen = [top, *(list(rng.choice(words, len(top), replace=False)) for _ in range(5))]
            tags = model.tag(
                [_without(user, gone) for gone in chosen], probabilities=True, tag_empty=True
            )
            drops = entry["probability"] - tags[f"{entry['target']}_probability_{entry['tag']}"]
            yield drops[0], drops[1:].mean()


def _without(texts: list[str], words: Sequence[str]) -> list[str]:
    for word in words:
        texts = [text.replace(word, "") for text in texts]
    return texts


def report_evidence(bench: Bench, name: str, tests: list[Test]) -> None:
    each = EXPLAINED_USERS // len(tests)
    drops = [
        drop
        for model, users, _ in tests
        for drop in removal_drops(model, users[:: len(users) // each][:each])
    ]
    top, random = np.mean(drops, axis=0)
    bench.report.row(
        f"Fall in a tag's probability when {WORDS_REMOVED} words are removed",
        {"set": name, "top evidence": top, "random words": random},
    )
    bench.report.at_most(f"{name}: fall with random words / with evidence", abs(random) / top, 0.5)


def precision_kept(tests: Sequence[Test], promise: float) -> Iterator[dict[str, Any]]:
    """For each target: the precision of its worst class on fresh users, and the most standard
    errors by which any class falls short."""
    tags = pd.concat([model.predict(users, min_precision=promise) for model, users, _ in tests])
    truth = pd.concat([truth for *_, truth in tests])
    for target in tags:
        tagged = tags[target].notna().to_numpy()
        row = {"target": target, "promise": promise, "coverage": tagged.mean()}
        if tagged.any():
            given = tags[target].to_numpy()[tagged]
            right = pd.Series(given == truth[target].to_numpy()[tagged]).groupby(given)
            short = (promise - right.mean()) / np.sqrt(promise * (1 - promise) / right.size())
            row |= {
                "classes tagged": right.ngroups,
                "lowest precision": right.mean().min(),
                "short by": max(0.0, short.max()),
            }
        yield row


def shifted_draws(labels: pd.Series, shifts: int, seed: int) -> list[np.ndarray]:
    """The rows of audiences that are drawn from the users in uniformly random shares."""
    rng, members = np.random.default_rng(seed), list(labels.groupby(labels).indices.values())
    sizes, draws = np.array([len(rows) for rows in members]), []
    for shares in rng.dirichlet(np.ones(len(members)), shifts):
        # As many users as there can be with none drawn twice.
        counts = (shares * (sizes / shares).min()).astype(int)
        draws.append(
            np.concatenate([rng.permutation(m)[:n] for m, n in zip(members, counts, strict=True)])
        )
    return draws


def estimate_errors(test: Test, target: str, shifts: int, seed: int = 0) -> pd.DataFrame:
    """A row for each class of each shifted audience: how far off each stated precision is."""
    (model, users, truth), errors = test, []
    for rows in shifted_draws(truth[target], shifts, seed):
        tags = model.tag([users[row] for row in rows], min_precision=ESTIMATED_PROMISE)
        for one in tags.attrs["coverage"]["targets"][target]["classes"]:
            if one["tagged"] >= FEWEST_TAGS:
                given = rows[tags[target].isin([one["class"]])]
                true = np.mean(truth[target].to_numpy()[given] == one["class"])
                errors.append([one["held_out_precision"] - true, one["estimated_precision"] - true])
    return pd.DataFrame(errors, columns=["held-out", "estimated"], dtype=float).abs()


def report_precision(bench: Bench, name: str, tests: list[Test]) -> None:
    rows = [row for promise in PRECISIONS for row in precision_kept(tests, promise)]
    for row in rows:
        bench.report.row("--min-precision on fresh users", {"set": name, **row})
    worst = max(row.get("short by", 0.0) for row in rows)
    bench.report.at_most(f"{name}: standard errors short of a promised precision", worst, 2)
    for target in tests[0][2]:
        errors = pd.concat(
            estimate_errors(test, target, SHIFTS // len(tests), seed)
            for seed, test in enumerate(tests)
        )
        if len(errors):
            bench.report.row(
                "Mean error of a class's stated precision, in audiences of shifted shares",
                {"set": name, "target": target, **errors.mean()},
            )


def share_errors(test: Test, target: str, shifts: int, seed: int = 0) -> pd.DataFrame:
    """A row for each class of each audience, drawn from the users in uniformly random shares."""
    model, users, truth = test
    draws = shifted_draws(truth[target], shifts, seed)
    groups = np.repeat(range(shifts), [len(rows) for rows in draws])
    found = model.audience([users[row] for row in np.concatenate(draws)], groups)["groups"]
    return pd.DataFrame(
        {
            "counting tags": abs(one["tagged"] - true),
            "audience": abs(one["share"] - true),
            "intervals that hold": one["interval"][0] <= true <= one["interval"][1],
        }
        for number, rows in enumerate(draws)
        for one in found[str(number)]["targets"][target]
        for true in [np.mean(truth[target].to_numpy()[rows] == one["class"])]
    )


def report_audience(bench: Bench, name: str, tests: list[Test]) -> None:
    for target in tests[0][2]:
        errors = pd.concat(
            share_errors(test, target, SHIFTS // len(tests), seed)
            for seed, test in enumerate(tests)
        ).mean()
        bench.report.row(
            "Mean error of a share, in audiences of shifted shares",
            {"set": name, "target": target, **errors},
        )
        ratio = errors["audience"] / errors["counting tags"]
        bench.report.at_most(f"{name}, {target}: audience's error / counting's", ratio, 0.5)


def flip(labels: pd.Series) -> pd.Series:
    """The labels, with a random `FLIPPED` of them changed to another class."""
    rng, (codes, classes) = np.random.default_rng(0), pd.factorize(labels)
    rows = rng.choice(len(labels), round(FLIPPED * len(labels)), replace=False)
    codes[rows] += rng.integers(1, len(classes), len(rows))
    return pd.Series(classes[codes % len(classes)], labels.index)


def share_flipped(audit: dict[str, Any], users: pd.DataFrame, given: pd.Series) -> float:
    """How many of the audit's first suspects, as many as were flipped, are the flipped ones."""
    flipped = set(users["user_id"][users["topic"] != given])
    suspects = audit["targets"]["topic"]["suspects"][: len(flipped)]
    return sum(suspect["user_id"] in flipped for suspect in suspects) / len(flipped)


def report_audit(bench: Bench) -> None:
    users, path = read_set(bench, "thucnews"), bench.folder("audit") / "flipped.csv"
    given = flip(users["topic"])
    users.assign(topic=given).to_csv(path, index=False)
    found = share_flipped(json.loads(bench.product("audit", path, "--json").stdout), users, given)
    bench.report.at_least("thucnews, 5% flipped: flipped share of the audit's top 5%", found, 0.8)
