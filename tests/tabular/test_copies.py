import numpy as np
import pandas as pd
import pytest

from profiler.tabular import row_groups

COUNT = 200


def measurements(columns, rows=COUNT):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(rows, columns)).round(4))


def choices(columns, values, rows=COUNT):
    cells = np.random.default_rng(0).integers(values, size=(rows, columns))
    return pd.DataFrame(cells).astype("category")


def paired(rows, copies):
    """The share of ``copies`` that are grouped with their originals, and with nothing else."""
    groups = row_groups(pd.concat([rows, copies], ignore_index=True))
    assert len(set(groups[: len(rows)])) == len(rows)
    return np.mean(groups[len(rows) :] == groups[: len(copies)])


@pytest.mark.parametrize("rows", [measurements(2), measurements(30), choices(40, 2), choices(8, 9)])
def test_exact_copies_of_detailed_rows_are_grouped(rows):
    assert paired(rows, rows[:50]) == 1


@pytest.mark.parametrize(("columns", "changed"), [(3, 1), (6, 1), (12, 2)])
def test_so_are_copies_with_a_few_cells_changed(columns, changed):
    rows = measurements(columns)
    copies = rows[:50].copy()
    copies.iloc[:, :changed] += 1.00001
    assert paired(rows, copies) >= 0.95


def test_so_are_copies_that_were_rounded():
    rows = measurements(8)
    assert paired(rows, rows[:50].round(3)) >= 0.95


def test_a_row_copied_many_times_is_one_group():
    rows = measurements(4)
    assert len(set(row_groups(pd.concat([rows, *[rows[:1]] * 900])))) == COUNT


@pytest.mark.parametrize(
    "rows",
    [
        choices(1, 150),
        choices(3, 4),
        choices(2, 30, rows=3000),
        choices(5, 6, rows=3000).astype(float),
        choices(12, 2, rows=3000),
        measurements(1),
        measurements(3, rows=3000).round(1),
        measurements(6, rows=8).iloc[list(range(8)) * 30],
    ],
)
def test_rows_that_coincide_by_chance_are_not_grouped(rows):
    assert len(set(row_groups(rows))) >= 0.995 * len(rows)


def test_repeated_observations_are_not_copies():
    products = measurements(4, rows=40).iloc[list(range(40)) * 5].reset_index(drop=True)
    sales = pd.DataFrame({"sold": np.random.default_rng(1).normal(size=200)})
    assert len(set(row_groups(products, sales))) == 200
    assert len(set(row_groups(products, products[[0]]))) == 40


def test_ids_and_other_groupings_are_joined():
    ids = pd.Series(["a", "a", "b", "", "", "c"])
    found = row_groups(choices(1, 2, rows=6), ids=ids, similar=[np.array([0, 1, 1, 3, 4, 5])])
    assert found.tolist() == [0, 0, 0, 3, 4, 5]
