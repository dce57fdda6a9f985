"""What a trained model must not hold."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from profiler import Profiler, get_task
from profiler.form import Encoder
from profiler.registry import VIEWS
from profiler.view import View

ONE = "电话19900001234 身份证11010119900307123X 卡号6222020000123456 li@example.com"
OTHER = (
    "电话+86 139-5555-6789 身份证440301 19851224 0017 卡号4111 1111 1111 1111 han.mei@example.org"
)


@pytest.mark.parametrize("recipe", ["auto", "classic"])
def test_files_that_differ_only_in_private_numbers_give_one_model(searchers, tmp_path, recipe):
    texts, labels = searchers(40)
    saved = []
    for private in (ONE, OTHER):
        users = [[*user, private] if n < 6 else user for n, user in enumerate(texts)]
        model = Profiler(recipe=recipe, n_jobs=1).fit(users, labels["gender"]).model_
        saved.append(model.to_arrays())
    (description, arrays), (other_description, other_arrays) = saved
    assert description == other_description
    np.testing.assert_equal(arrays, other_arrays)
    scored = model.predict(pd.DataFrame({"text": [ONE, OTHER]}))["gender"].probabilities
    np.testing.assert_allclose(scored[0], scored[1], rtol=1e-6)


def test_a_view_from_elsewhere_sees_only_tokens(searchers, monkeypatch):
    seen = []

    class Lengths(Encoder):
        kind = "test.lengths"

        def transform(self, rows):
            seen.extend(rows["text"])
            return np.array([[len(text)] for text in rows["text"]], float)

    class Spy(View):
        def learn(self, X, y):
            return Lengths()

    monkeypatch.setitem(VIEWS.registered, "spy", Spy)
    recipe = replace(
        get_task("users").named_recipes()["auto"],
        views={"spy": {"kind": "spy"}},
        members={"linear": {"kind": "linear", "views": ["spy"]}},
    )
    texts, labels = searchers(30)
    model = Profiler(recipe=recipe).fit([ONE, *texts[1:]], labels["gender"])
    model.predict([OTHER])
    assert seen[0] == seen[-1] == "电话<phone> 身份证<id> 卡号<card> <email>"


def test_what_only_copies_of_one_user_wrote_is_not_readable(searchers):
    texts, labels = searchers(40)
    bot = ["梧桐镇的茉莉花茶批发市场今天开业，欢迎各位新老顾客前来品尝选购", "茉莉花茶礼盒"]
    model = Profiler(n_jobs=1).fit([bot] * 8 + texts[8:], labels["gender"]).model_
    readable = str(model.to_arrays()[0])
    assert "篮球" in readable
    assert "梧桐" not in readable
