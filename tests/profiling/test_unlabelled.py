"""The library learns from users who have no label, as the commands do."""

import numpy as np
import pandas as pd
import pytest

from profiler import Profiler, ProfilerError


def test_missing_labels_and_a_generator_of_unlabelled_users_give_one_model(searchers):
    users, labels = searchers(150)
    gaps = labels.where(pd.Series(np.arange(150) < 40), axis=0)
    within = Profiler().fit(users, gaps)
    beside = Profiler().fit(users[:40], labels[:40], (user for user in users[40:]))
    assert "words-self-training" in {row["member"] for row in within.model_.summary["members"]}
    assert within.tag(users).equals(beside.tag(users))


def test_unlabelled_users_need_only_the_columns_that_are_learned_from(searchers):
    users, labels = searchers(80)
    frame = pd.DataFrame({"text": users, "city": ["杭州", "西安"] * 40, "note": "x"})
    model = Profiler(features="city").fit(frame[:40], labels[:40], frame[40:][["city", "text"]])
    assert model.score(frame[40:], labels[40:]) > 0.5
    with pytest.raises(ProfilerError, match="a column 'city'"):
        Profiler(features="city").fit(frame[:40], labels[:40], frame[40:][["text"]])
