"""Default CatBoost on a raw table, with every column of words as a category.

Run as a module, its first argument names one of the functions in `COMMANDS`.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
from catboost import CatBoostClassifier, CatBoostRegressor

LEARNERS = {"class": CatBoostClassifier, "number": CatBoostRegressor}


def _read(data: str) -> pd.DataFrame:
    rows = pd.read_csv(data)
    return rows.fillna(dict.fromkeys(rows.select_dtypes(exclude="number"), ""))


def _fit(rows: pd.DataFrame, target: str, kind: str) -> Any:
    inputs = rows.drop(columns=target)
    words = list(inputs.select_dtypes(exclude="number"))
    model = LEARNERS[kind](verbose=False, allow_writing_files=False)
    return model.fit(inputs, rows[target], cat_features=words)


def held_out(data: str, target: str, kind: str, splits: str, *dropped: str) -> None:
    """Print the predictions for the held-out rows of each split in turn."""
    rows, predictions = _read(data).drop(columns=list(dropped)), []
    for training, held in json.loads(Path(splits).read_text("utf-8")):
        model = _fit(rows.iloc[training], target, kind)
        predictions += model.predict(rows.iloc[held].drop(columns=target)).tolist()
    print(json.dumps(predictions))


def train(data: str, target: str, kind: str, model: str, *dropped: str) -> None:
    _fit(_read(data).drop(columns=list(dropped)), target, kind).save_model(model)


def predict(data: str, kind: str, model: str, out: str) -> None:
    loaded = LEARNERS[kind]().load_model(model)
    pd.Series(loaded.predict(_read(data)[loaded.feature_names_])).to_csv(out, index=False)


COMMANDS: dict[str, Callable[..., None]] = {one.__name__: one for one in (held_out, train, predict)}

if __name__ == "__main__":
    COMMANDS[sys.argv[1]](*sys.argv[2:])
