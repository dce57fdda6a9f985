"""The parts of the default recipe that depend on a table's columns."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from profiler import Recipe

#: A category with more values than this is also given its target means.
MANY_VALUES = 15
#: Dimensions in which the trees see each text column.
TOPICS = 16


def fitted_to(recipe: Recipe, inputs: pd.DataFrame, types: Mapping[str, str]) -> Recipe:
    """Add target means of the large categories, and the text views of each text column."""
    texts = [name for name, kind in types.items() if kind == "text"]
    categories = [name for name, kind in types.items() if kind == "category"]
    views = dict(recipe.views)
    views["typed"] = {**views["typed"], "columns": [name for name in types if name not in texts]}
    dense, sparse = [], []
    if large := [name for name in categories if inputs[name].nunique() > MANY_VALUES]:
        views["large"] = {"kind": "types", "columns": large}
        views["means"] = {"kind": "target-means", "source": "large"}
        views["mean columns"] = {"kind": "columns", "source": "means", "max_categories": 0}
        dense.append("mean columns")
    for name in texts:
        tokens, words, letters, topics = (
            f"{name}: {view}" for view in ("tokens", "words", "letters", "topics")
        )
        views[tokens] = {"kind": "tokens", "column": name}
        views[words] = {"kind": "ngrams", "source": tokens, "unit": "word"}
        views[letters] = {"kind": "ngrams", "source": tokens, "unit": "char"}
        views[topics] = {"kind": "lsa", "source": words, "dimensions": TOPICS}
        dense.append(topics)
        sparse += [words, letters]
    members = {
        name: {**one, "views": [*one["views"], *dense]} for name, one in recipe.members.items()
    }
    if sparse:
        members["text"] = {"kind": "sparse", "views": sparse}
    return replace(recipe, views=views, members=members)
