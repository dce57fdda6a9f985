import numpy as np
import pytest

from profiler.text import copy_groups

HAN = [chr(code) for code in range(0x4E00, 0x5A00)]
LETTERS = [*"abcdefghijklmnopqrstuvwxyz"]


def writers(count, texts=5, length=6, alphabet=HAN, seed=0):
    cells = np.random.default_rng(seed).choice(alphabet, (count, texts, length))
    return [["".join(text) for text in user] for user in cells]


CHANGES = {
    "none": lambda user: user,
    "order": lambda user: user[::-1],
    "marks": lambda user: [f"{text.upper()}！" for text in user],
    "line added": lambda user: [*user, "转发微博"],
    "line dropped": lambda user: user[:2] + user[3:],
    "line replaced": lambda user: ["天气预报", *user[1:]],
    "line added and order": lambda user: ["转发微博", *user[::-1]],
    "two greetings": lambda user: ["早上好", *user, "晚安"],
    "a part": lambda user: user[: len(user) * 4 // 5],
    "letter": lambda user: [user[0] + "2", *user[1:]],
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("shape", [{}, {"texts": 150}, {"length": 10, "alphabet": LETTERS}])
def test_a_changed_copy_joins_its_original_alone(change, shape):
    users = writers(100, **shape)
    groups = copy_groups(users + [CHANGES[change](user) for user in users[:50]])
    assert groups.tolist() == [*range(100), *range(50)]


@pytest.mark.parametrize(
    "change",
    [lambda text: text[:20] + "的" + text[21:], lambda text: f"转发：{text}", "{}\n顶".format],
)
def test_one_long_text_may_be_edited(change):
    texts = [user[0] for user in writers(50, texts=1, length=40)]
    assert copy_groups([*texts, *map(change, texts)]).tolist() == [*range(50)] * 2


@pytest.mark.parametrize(
    "change", [lambda user: ["，".join(user)], lambda user: [f"转发：{text}" for text in user]]
)
def test_the_same_passages_in_other_texts(change):
    users = writers(100, texts=8, length=10)
    groups = copy_groups(users + [change(user) for user in users[:50]])
    assert groups.tolist() == [*range(100), *range(50)]


def test_a_bot_with_a_counter_is_one_group():
    users = writers(300)
    groups = copy_groups(users + [[*users[0], f"第{n}条"] for n in range(200)])
    assert groups.tolist() == [*range(300)] + [0] * 200


@pytest.mark.parametrize(
    "text", ["天气", "味道不错，送餐很快！", "very good, fast delivery", "", "!" * 99, "好吃" * 99]
)
def test_short_texts_coincide_by_chance(text):
    assert copy_groups([text, text, [text] * 3, *writers(5)]).tolist() == [*range(8)]


@pytest.mark.parametrize(("queries", "each"), [(10, 3), (20, 6), (20, 30), (20, 150), (200, 2)])
def test_users_of_a_few_popular_queries_stay_apart(queries, each):
    popular = [user[0] for user in writers(queries, texts=1, length=8)]
    users = np.random.default_rng(0).choice(popular, (1000, each)).tolist()
    assert copy_groups(users).tolist() == [*range(1000)]


def test_many_popular_queries_in_one_order_are_no_chance():
    popular = [user[0] for user in writers(100, texts=1)]
    users = np.random.default_rng(0).choice(popular, (300, 20)).tolist()
    assert copy_groups(users + users[:30]).tolist() == [*range(300), *range(30)]


def test_a_signature_that_everyone_has_makes_no_copies():
    signature = writers(1, texts=1, length=60, seed=1)[0]
    users = [user + signature for user in writers(50, texts=1)]
    assert copy_groups([*users, users[3]]).tolist() == [*range(50), 3]


def test_odd_users_are_taken():
    assert copy_groups([]).tolist() == []
    assert copy_groups([None, "\ud800😀" * 40, "\ud800😀" * 40]).tolist() == [0, 1, 2]
