import pandas as pd
import pytest

from profiler.errors import ProfilerError
from profiler.tabular.cells import as_numbers, type_of


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "2.5", "", "NA"], "number"),
        ([True, False], "number"),
        ([*map(str, range(30)), "ten"], "number"),
        (["1", "2", "3"] * 9 + ["4+"], "category"),
        (["01234", "20500"], "category"),
        (["2014-1-7", "2014/12/31", None], "date"),
        (["New York City", "Rio de Janeiro"] * 9, "category"),
        ([f"room {n} was quiet" for n in range(9)], "text"),
        ([f"这家店的第{n}道菜很好吃" for n in range(9)], "text"),
        (["", None], "category"),
    ],
)
def test_types(cells, expected):
    assert type_of(pd.Series(cells)) == expected


def test_a_word_among_numbers_is_named():
    with pytest.raises(ProfilerError, match="row 2, column age: 'ten' is not a number"):
        as_numbers(pd.Series(["1", "ten"], [7, 7], name="age"))
