import numpy as np
import pandas as pd
import pytest

from profiler import get_task, read_users
from profiler.errors import ProfilerError


def make_log(seed):
    rng, users = np.random.default_rng(seed), np.repeat(np.arange(60), 6)
    return pd.DataFrame({"user_id": [f"u{user}" for user in users]}).assign(
        item=[f"0{n}" for n in rng.integers(100, 104, 360) + 4 * (users % 2)],
        type=rng.choice(["view", "buy"], 360),
        amount=rng.integers(99, size=360) / 2,
        time=[f"2024-03-0{day} {hour:02}:10" for day, hour in rng.integers(1, 9, (360, 2))],
        gender=np.array(["f", "m"])[users % 2],
    )


CATALOGUE = pd.DataFrame({"item": [f"0{n}" for n in range(100, 108)], "brand": [*"aaaabbbb"]})


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("checked") / "shop.model"
    roles = {"item_column": ["item", "brand"], "action_column": "type", "value_column": "amount"}
    make_log(0).to_csv(log := path.with_name("log.csv"), index=False)
    get_task("users").train(log, path, target="gender", join=[CATALOGUE], **roles)
    return path


def predict(model, log, join=(CATALOGUE,)):
    log.to_csv(path := model.with_name("new.csv"), index=False)
    return get_task("users").predict(model, path, join=list(join))


@pytest.mark.parametrize(
    ("column", "change", "lacking"),
    [
        ("item", lambda cells: cells.str[1:], "an item that the model knows"),
        ("type", lambda cells: cells.str.upper(), "an action that the model knows"),
        ("amount", lambda cells: "", "a value"),
        ("time", lambda cells: cells.str[:10], "a time of day"),
    ],
)
def test_a_field_that_lost_its_meaning_is_refused(model, column, change, lacking):
    log = make_log(1)
    with pytest.raises(ProfilerError, match=f"'{column}': 0% of the events have {lacking}"):
        predict(model, log.assign(**{column: change(log[column])}))


def test_only_a_weakened_field_is_warned_of(model, caplog):
    log = make_log(1)
    predict(model, log)
    assert "of the events have" not in caplog.text
    predict(model, log.assign(type=np.where(log.index % 4, "LIKE", log["type"])))
    assert "'type': 25% of the events have an action" in caplog.text


def test_a_column_comes_from_the_table_that_it_came_from_in_training(model):
    log = make_log(1)
    phones = pd.DataFrame({"user_id": log["user_id"].unique(), "brand": "a"})
    pd.testing.assert_frame_equal(predict(model, log, [phones, CATALOGUE]), predict(model, log))


@pytest.mark.parametrize(
    ("write", "item"),
    [
        (",".join, "{}"),
        (lambda items: f"[{' '.join(items)}]", "{}"),
        (lambda items: str(tuple(items)), "app {}"),
        (lambda items: "{" + str(items)[1:-1] + "}", "app {}"),
    ],
)
def test_lists_of_short_ids_and_printed_lists_are_split(write, item):
    lists = [[item.format(100 + n + 7 * k) for k in range(3)] for n in range(40)]
    table = pd.DataFrame({"user_id": [f"u{n}" for n in range(40)], "apps": map(write, lists)})
    cells = read_users(table, item_columns=["apps"]).fields["item:apps"]
    assert [list(events) for events in cells] == [["\t".join(items)] for items in lists]
