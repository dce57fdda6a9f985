"""Titanic, bento and housing: each default beside its tutorial, the table plugin and CatBoost."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from profiler_housing.reading import CENSUS, TARGET
from sklearn.model_selection import train_test_split

from benchmarks.harness import Bench
from profiler.evaluate import Split, rolling, stratified

CATBOOST = "benchmarks.peers.cat_boost"
TITANIC_REPEATS = 3
DOLLARS = 100_000


def run(bench: Bench) -> None:
    parts = {"titanic": titanic, "bento": bento, "housing": housing}
    for name in bench.chosen(parts):
        parts[name](bench)


def titanic(bench: Bench) -> None:
    path, seeds = bench.data / "titanic/train.csv", range(TITANIC_REPEATS)
    rows = pd.read_csv(path)
    # The folds that cv deals from these seeds, so that every method meets the same ones.
    splits = [split for seed in seeds for split in stratified(rows[["Survived"]], 5, seed)]

    def by_table(seed: int) -> Any:
        options = "--target", "Survived", "--seed", seed, "--jobs", 1
        return cross_validated(bench, "table", path, *options)["auto"]["Survived"]["accuracy"]

    options = "--recipe", "auto", "--recipe", "classic", "--repeats", TITANIC_REPEATS
    scores = {
        f"titanic {recipe}": figures["Survived"]["accuracy"]
        for recipe, figures in cross_validated(bench, "titanic", path, *options).items()
    }
    scores["table"] = np.mean(bench.together(by_table, seeds))
    errors, _ = catboost(bench, "titanic", rows, "Survived", "class", splits, "PassengerId")
    scores["CatBoost"] = np.mean(errors == 0)
    scores["women survive"] = np.mean((rows["Sex"] == "female") == rows["Survived"])
    for method, accuracy in scores.items():
        title = f"Titanic, 5 folds {TITANIC_REPEATS} times"
        bench.report.row(title, {"method": method, "accuracy": accuracy})
    bench.report.at_least("Titanic, repeated CV accuracy", scores["titanic auto"], 0.84)
    bench.report.at_least("Titanic, table - CatBoost", scores["table"] - scores["CatBoost"], 0)
    bench.report.note("Kaggle's test labels are not public, so accuracy on them is not measured.")


def bento(bench: Bench) -> None:
    path = bench.data / "bento/train.csv"
    options = [word for recipe in ("auto", "classic", "network") for word in ("--recipe", recipe)]
    scores = {
        f"bento {recipe}": figures["y"]["rmse"]
        for recipe, figures in cross_validated(bench, "bento", path, *options).items()
    }
    rows = pd.read_csv(path)
    days = pd.to_datetime(rows["datetime"])
    rows["datetime"] = (days - days.min()).dt.days
    errors, _ = catboost(bench, "bento", rows, "y", "number", rolling(days, 4, 20), "soldout")
    scores["CatBoost"] = np.sqrt(np.mean(errors**2))
    for method, rmse in scores.items():
        bench.report.row("Bento, backtest of 4 times 20 days", {"method": method, "RMSE": rmse})
    bench.report.at_most("bento, backtest RMSE", scores["bento auto"], 10)


def housing(bench: Bench) -> None:
    census = pd.read_csv(bench.data / "housing/cal_housing.data", names=[*CENSUS, TARGET])
    table = {"table": ("table", "--target", TARGET)}
    own = {f"housing {one}": ("housing", "--recipe", one) for one in ("auto", "wide-deep")}
    mse, seconds = on_a_quarter(bench, "cal_housing.data", census, own | table)
    with_averages(bench, census)
    bench.report.at_most("housing, test MSE", mse["housing auto"], 0.148)
    bench.report.at_most("housing, training seconds", seconds["housing auto"], 30)
    bench.report.at_most("housing wide-deep, test MSE", mse["housing wide-deep"], 0.33)
    bench.report.at_most("cal_housing.data, table / CatBoost", mse["table"] / mse["CatBoost"], 1)
    mse, _ = on_a_quarter(
        bench, "housing.csv", pd.read_csv(bench.data / "housing/housing.csv"), table
    )
    bench.report.at_most("housing.csv, table / CatBoost", mse["table"] / mse["CatBoost"], 1)


def with_averages(bench: Bench, census: pd.DataFrame) -> None:
    """CatBoost does better on scikit-learn's columns, where the totals are per household."""
    totals = census[["total_rooms", "total_bedrooms", "population"]]
    averages = totals.div(census["households"], axis=0).add_suffix("_each")
    rows = census.drop(columns=["total_rooms", "total_bedrooms", "households"]).join(averages)
    errors, seconds = catboost(bench, "averages", rows, TARGET, "number", [quarter(rows)])
    cells = {"MSE": float(np.mean((errors / DOLLARS) ** 2)), "train, s": seconds}
    title = "cal_housing.data, a quarter held out"
    bench.report.row(title, {"method": "CatBoost, scikit-learn's columns", **cells})


def quarter(rows: pd.DataFrame) -> Split:
    train, test = train_test_split(np.arange(len(rows)), test_size=0.25, random_state=7)
    return train, test


def on_a_quarter(
    bench: Bench, name: str, rows: pd.DataFrame, methods: dict[str, tuple[str, str, str]]
) -> tuple[dict[str, float], dict[str, float]]:
    """Each method's test MSE, in units of $100,000, and its seconds to train."""
    train, test = quarter(rows)
    folder = bench.folder(name)
    rows.iloc[train].to_csv(folder / "train.csv", index=False)
    rows.iloc[test].drop(columns=TARGET).to_csv(folder / "test.csv", index=False)
    errors, seconds = {}, {}
    for method, (task, *options) in methods.items():
        model, output = folder / f"{method}.model", folder / f"{method}.csv"
        trained = bench.product(task, "train", folder / "train.csv", "-o", model, *options)
        bench.product(task, "predict", model, folder / "test.csv", "-o", output)
        errors[method] = pd.read_csv(output)[TARGET].to_numpy() - rows[TARGET].to_numpy()[test]
        seconds[method] = trained.seconds
    peer = catboost(bench, name, rows, TARGET, "number", [(train, test)])
    errors["CatBoost"], seconds["CatBoost"] = peer
    mse = {method: float(np.mean((one / DOLLARS) ** 2)) for method, one in errors.items()}
    for method in mse:
        cells = {"MSE": mse[method], "train, s": seconds[method]}
        bench.report.row(f"{name}, a quarter held out", {"method": method, **cells})
    return mse, seconds


def cross_validated(bench: Bench, task: str, *arguments: object) -> Any:
    return json.loads(bench.product(task, "cv", *arguments, "--json").stdout)["recipes"]


def catboost(
    bench: Bench,
    name: str,
    rows: pd.DataFrame,
    target: str,
    kind: str,
    splits: Sequence[Split],
    *dropped: str,
) -> tuple[Any, float]:
    """CatBoost's errors on the held-out rows, and its seconds."""
    data, listed = bench.folder(name) / "rows.csv", bench.folder(name) / "splits.json"
    rows.to_csv(data, index=False)
    listed.write_text(json.dumps([[part.tolist() for part in one] for one in splits]), "utf-8")
    result = bench.peer(CATBOOST, "held_out", data, target, kind, listed, *dropped)
    truth = rows[target].to_numpy()[np.concatenate([held for _, held in splits])]
    return np.array(json.loads(result.stdout)) - truth, result.seconds
