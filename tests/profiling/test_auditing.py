from dataclasses import replace

import numpy as np

from profiler import Profiler, get_task


def test_wrong_labels_of_every_type_come_first(searchers):
    texts, labels = searchers(300, noise=0)
    adult = labels["age"] == "adult"
    labels["tags"] = [["home"] if one else ["study"] for one in adult]
    labels["spend"] = np.where(adult, 300.0, 20.0) + np.arange(300) % 7
    labels.loc[5, "gender"] = {"f": "m", "m": "f"}[labels["gender"][5]]
    labels.at[6, "tags"], labels.loc[7, "spend"] = ["home", "study"], 900
    labels.loc[8, "gender"], texts[9] = None, []
    # Where training holds out one fold of many users, an audit still judges them all.
    recipe = replace(get_task("users").named_recipes()["auto"], one_fold_from=10)
    model = Profiler(recipe, numeric="spend")
    found = model.audit(texts, labels, [f"u{n}" for n in range(300)], top=3)["targets"]
    first = [found[name]["suspects"][0]["user_id"] for name in ("gender", "tags", "spend")]
    assert first == ["u5", "u6", "u7"]
    assert (found["gender"]["labels"], found["gender"]["disputed"]) == (298, 1)
    assert found["gender"]["suspects"][0]["suggested"] != labels["gender"][5]
    assert not hasattr(model, "model_")


def test_the_users_to_label_are_doubtful_and_distinct_and_wrote_something(searchers):
    texts, labels = searchers(200, noise=1)
    torn = ["口红色号", "篮球直播", "天气预报"]
    more = [["口红色号", "面膜推荐", "美甲图片"], [], ["?"], torn, torn]
    result = Profiler().audit(texts + more, [*labels["gender"], *[None] * 5])
    ranked = [row["user_id"] for row in result["label_next"]]
    assert (result["unlabelled"], ranked[0], sorted(ranked)) == (5, 203, [200, 202, 203])
