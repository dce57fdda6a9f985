import numpy as np
import pandas as pd
import pytest

from profiler.io import STRING
from profiler.tabular import holds_lists

RANDOM = np.random.default_rng(0)
BASKETS = [RANDOM.permutation(40)[: RANDOM.integers(1, 5)].astype(str) for _ in range(100)]


def column(cells):
    return pd.Series(list(cells), dtype=STRING)


@pytest.mark.parametrize("separator", ["\t", "|", ",", ", ", ";", " ", "、"])
def test_recurring_items_are_lists(separator):
    assert holds_lists(column(map(separator.join, BASKETS)))


NOT_LISTS = {
    "empty": ["", ""],
    "names": ["Oslo", "New York", "Lima"],
    "decimal commas": [f"{whole},{part}" for whole in range(9) for part in range(1, 9)],
    "grouped numbers": [f"{n},{m}00" for n in range(1, 9) for m in range(9)],
    "times": [f"2024-01-{day} {hour}:00" for day in range(10, 20) for hour in range(10, 20)],
    "places": [f"{town}, {land}" for town in ("Paris", "Lima", "Rome") for land in ("US", "Peru")],
    "clauses": [f"送了{n}分钟，点了{n}份，{'好吃，' * (n % 2)}给{n}分" for n in range(50)],
    "lists of sentences": [f"my parcel {n}\twas {n} days late" for n in range(50)],
    "a stray tab": [*(f"note {n}" for n in range(50)), "note 1\tnote 2"],
    "ranges": ["18 - 24", "25 - 34", "35 - 44", "45 - 54"],
    "amounts with units": [f"{n}00 {unit}" for n in range(1, 9) for unit in ("g", "ml")],
}


@pytest.mark.parametrize("name", NOT_LISTS)
def test_other_cells_with_separators_are_not(name):
    assert not holds_lists(column(NOT_LISTS[name]))
