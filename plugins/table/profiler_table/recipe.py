"""The parts of the default recipe that depend on a table's columns."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from profiler import Recipe

#: A category with more values than this is also given its target means.
MANY_VALUES = 15
#: Dimensions in which the trees see each column of text or of lists.
TOPICS = 16
#: The trees also see this many of the commonest items of a list column, one by one.
COMMON_ITEMS = 50


def fitted_to(recipe: Recipe, inputs: pd.DataFrame, types: Mapping[str, str]) -> Recipe:
    """Add target means of the large categories, and the views of each column of text or lists."""
    texts = [name for name, kind in types.items() if kind == "text"]
    categories = [name for name, kind in types.items() if kind == "category"]
    lists = [name for name, kind in types.items() if kind == "items"]
    plain = [name for name in types if name not in (*texts, *lists)]
    views = dict(recipe.views)
    views["typed"] = {**views["typed"], "columns": plain}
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
    for name in lists:
        items, common, topics, counts = (
            f"{name}: {view}" for view in ("items", "common items", "topics", "counts")
        )
        views[items] = {"kind": "items", "column": name}
        views[common] = {"kind": "items", "column": name, "max_features": COMMON_ITEMS}
        views[topics] = {"kind": "lsa", "source": items, "dimensions": TOPICS}
        views[counts] = {"kind": "summary", "column": name}
        dense += [common, topics, counts]
        sparse.append(items)
    members = {
        name: {**one, "views": [*one["views"], *dense]} for name, one in recipe.members.items()
    }
    if sparse:
        members["text" if texts else "items"] = {"kind": "sparse", "views": sparse}
    return replace(recipe, views=views, members=members)
