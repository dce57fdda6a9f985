import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import train_test_split

from profiler.errors import ProfilerError
from profiler.io.texts import Texts

USERS = ["a\r\nb", ["c", "", None, "d\te"], None, np.nan, [], "\0\ud83d", 12306]
LISTS = [["a", "b"], ["c", "d", "e"], [], [], [], ["\0\ud83d"], ["12306"]]


@pytest.mark.parametrize("container", [list, iter, pd.Series, lambda u: pd.Series(u).to_frame()])
def test_anything_that_holds_users(container):
    texts = Texts.of(container(USERS))
    assert list(texts) == LISTS
    assert texts.counts() == [2, 3, 0, 0, 0, 1, 1]


def test_selections_stay_joined():
    texts = Texts.of(USERS)
    assert texts[np.int64(1)] == LISTS[1]
    assert texts[[1, 0]].joined == ["c\td\te", "a\tb"]
    assert texts[np.arange(7) < 1] == texts[:1] == LISTS[:1]
    assert train_test_split(texts, test_size=2, shuffle=False)[1].joined == texts.joined[-2:]


@pytest.mark.parametrize("wrong", ["one user", None, {"a": "b"}, [b"bytes"], [{"a": "b"}]])
def test_what_is_not_a_list_of_users(wrong):
    with pytest.raises(ProfilerError, match="str or a list of str"):
        Texts.of(wrong)
