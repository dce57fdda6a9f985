"""Default CatBoost on a raw table, with every column of words as a category.

Run as a module with DATA TARGET class|number SPLITS.json [DROPPED_COLUMN...], it prints the
predictions for the held-out rows of each split in turn.
"""

import json
import sys
from pathlib import Path

import pandas as pd
from catboost import CatBoostClassifier, CatBoostRegressor


def main(data: str, target: str, kind: str, splits: str, *dropped: str) -> None:
    rows = pd.read_csv(data).drop(columns=list(dropped))
    labels = rows.pop(target)
    words = list(rows.select_dtypes(exclude="number"))
    rows[words] = rows[words].fillna("")
    learner = CatBoostClassifier if kind == "class" else CatBoostRegressor
    predictions = []
    for train, held in json.loads(Path(splits).read_text("utf-8")):
        model = learner(verbose=False, allow_writing_files=False)
        model.fit(rows.iloc[train], labels.iloc[train], cat_features=words)
        predictions += model.predict(rows.iloc[held]).tolist()
    print(json.dumps(predictions))


if __name__ == "__main__":
    main(*sys.argv[1:])
