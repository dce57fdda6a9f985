import numpy as np
import pytest

from profiler.profiling.copies import with_copies
from profiler.tasks.job import Dataset


def copied_rows(inputs):
    groups = with_copies(Dataset(range(len(inputs)), inputs)).groups
    return {row: first for row, first in enumerate(groups.tolist()) if row != first}


@pytest.fixture
def baskets():
    random = np.random.default_rng(0)
    return [[f"book {n}" for n in random.choice(2000, 12)] for _ in range(300)]


def test_a_replayed_log_is_a_copy_in_any_order_and_but_for_an_item(baskets, users):
    inputs = users({"item:id": [*baskets, baskets[3][::-1], [*baskets[5], "one more"]]})
    assert copied_rows(inputs) == {300: 3, 301: 5}


def test_bots_with_items_of_their_own_are_copies(baskets, users):
    bots = [[*"abcdef"]] * 20
    assert copied_rows(users({"item:id": baskets + bots})) == dict.fromkeys(range(301, 320), 300)


@pytest.mark.parametrize("books", [1, 5])
def test_buyers_of_one_book_are_not_copies_though_they_share_its_title(books, baskets, users):
    items = baskets + [[f"book {n}"] for n in range(books)] * 2
    random = np.random.default_rng(0)
    titles = {f"book {n}": "".join(random.choice([*"abcdefghijklmnop"], 70)) for n in range(2000)}
    texts = [[titles[item] for item in one] for one in items]
    assert copied_rows(users({"item:id": items}, texts)) == {}


def test_a_review_posted_twice_is_still_a_copy(baskets, users):
    texts = [f"第{n}条" for n in range(300)]
    texts[9] = texts[4] = "物流很快，包装完好，孩子非常喜欢这套绘本，下次还会再来"
    baskets[9] = baskets[4] = ["book 1"]
    assert copied_rows(users({"item:id": baskets}, texts)) == {9: 4}


def test_students_of_one_course_are_copies_only_with_the_same_marks(users):
    random = np.random.default_rng(0)
    tests = [[f"{n % 20}.{k}" for k in range(12) if random.random() < 0.95] for n in range(600)]
    marks = [random.integers(100, size=len(one)).tolist() for one in tests]
    inputs = users({"item:test": [*tests, tests[2]], "value:mark": [*marks, marks[2]]})
    assert copied_rows(inputs) == {600: 2}
    assert copied_rows(users({"item:test": tests})) == {}


def test_times_may_differ_and_may_be_all_the_detail_that_there_is(baskets, users):
    times = np.sort(np.random.default_rng(0).integers(10**6, size=(301, 12))).tolist()
    assert copied_rows(users({"item:id": [*baskets, baskets[3]], "time:t": times})) == {300: 3}
    clicks = {"action:a": [["click"] * 12] * 302, "time:t": [*times, times[7]]}
    assert copied_rows(users(clicks)) == {301: 7}
