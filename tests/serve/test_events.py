"""Models of behaviour logs: a request gives the tags that `predict` gives for the same rows."""

import json

import pandas as pd
import pytest

from profiler import ProfilerError, get_task, limits
from profiler.serve import create_app

USERS = get_task("users")
EVENT = {"item": "i1", "type": "view", "amount": None, "time": "2024-03-01 09:00"}


def records(rows):
    return json.loads(rows.to_json(orient="records"))


def assert_tags(answer, expected):
    assert answer.is_success, answer.text
    pd.testing.assert_frame_equal(
        pd.DataFrame(answer.json()["users"]), expected, check_dtype=False, atol=2e-4
    )


def test_the_server_s_tables_supply_the_joined_columns(shop, joined):
    logs = shop.events.groupby("user_id", sort=False)
    users = [{"user_id": user, "events": records(rows[::-1])} for user, rows in logs]
    answer = joined.post("/predict", json={"users": users, "probabilities": True})
    assert_tags(answer, shop.tags)
    assert answer.json()["unmatched"] == {"item": 240}
    one = joined.post("/predict", json={**users[3], "probabilities": True}).json()
    assert one == answer.json()["users"][3] | {"unmatched": {"item": 4}}


def test_a_request_may_carry_the_joined_columns(shop, joined, bare):
    rows = shop.events.assign(item=shop.events["item"].str.split("|"))
    rows["title"] = [shop.titles[int(items[0][1])] for items in rows["item"]]
    flat = rows.merge(shop.people).groupby("user_id", sort=False)
    beside = [
        {
            "user_id": one.user_id,
            "events": records(rows[rows["user_id"] == one.user_id]),
            "texts": {"bio": one.bio},
            "features": {"city": one.city},
        }
        for one in shop.people.itertuples()
    ]
    for users in (beside, [{"user_id": user, "events": records(own)} for user, own in flat]):
        assert_tags(bare.post("/predict", json={"users": users, "probabilities": True}), shop.tags)
    changed = beside[0] | {"texts": {"bio": "新来的"}, "features": {"city": "火星"}}
    answer = joined.post("/explain", json=changed).json()
    assert answer["unseen_categories"] == {"city": 1}
    assert {"新来的", "爱看球"} & set(answer["texts"]) == {"新来的"}


def test_a_user_who_did_nothing_is_tagged_only_by_the_table(joined):
    users = [{"user_id": user, "events": []} for user in ("u1", "stranger")]
    answer = joined.post("/predict", json={"users": users}).json()
    assert [row["gender"] is None for row in answer["users"]] == [False, True]
    assert answer["unmatched"] == {"user_id": 1}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"events": None}, "give \"events\", a list of records that have 'item'"),
        ({"events": [EVENT, EVENT | {"amount": "秘密"}]}, "users.1.events.1.amount: not a number"),
        ({"events": [EVENT | {"time": "秘密"}]}, "users.1.events.0.time: not a local time"),
        ({"events": [EVENT | {"item": {"秘密": 1}}]}, "users.1.events.0.item: "),
        ({"events": [EVENT | {"item": 1.38e17}]}, "rounded"),
        ({"events": [EVENT | {"amuont": 1}]}, "no column 'amuont'"),
        ({"events": [{"item": "秘密"}]}, "none has 'type'"),
        ({"events": [EVENT | {"user_id": user} for user in "a秘"]}, "several users"),
        ({"user_id": None}, 'or "user_id"'),
        ({"texts": ["秘密"]}, "each of 'title', 'bio'"),
        ({"texts": {"bio": [1]}}, "users.1.texts.bio.0"),
        ({"events": [{}] * limits.REQUEST_EVENTS}, "limit of 100,000 events"),
        ({"events": [EVENT | {"item": "i1|" * limits.REQUEST_EVENTS}]}, "limit of 100,000 events"),
    ],
)
def test_a_bad_field_is_named_and_not_quoted(joined, changes, cause):
    user = {"user_id": "u1", "events": [EVENT]}
    answer = joined.post("/predict", json={"users": [user, user | changes]})
    assert answer.status_code == 422
    assert cause in answer.json()["detail"]
    assert "秘" not in answer.text


def test_a_model_says_which_columns_it_needs(joined, bare):
    detail = bare.post("/predict", json={"events": [EVENT]}).json()["detail"]
    assert "'title', which training took from a table joined by 'item'" in detail
    assert "--join" in detail
    fields = [tuple(one.values()) for one in joined.get("/model").json()["fields"]]
    assert fields[0] == ("item", "item", "event", None, None)
    assert fields[4:] == [
        ("title", "text", "event", "item", "item"),
        ("bio", "text", "user", "user_id", "user_id"),
        ("city", "feature", "user", "user_id", "user_id"),
        ("user_id", "key", "user", None, None),
    ]
    assert not any(one["supplied_by"] for one in bare.get("/model").json()["fields"])


def test_a_bad_table_is_refused_at_the_start(shop):
    with pytest.raises(ProfilerError, match="2 rows whose 'item' is 'i0'"):
        create_app(shop.model, join=pd.concat([shop.items] * 2, ignore_index=True))
    with pytest.raises(ProfilerError, match="none of the columns that the model reads"):
        create_app(shop.model, join=shop.people[["user_id", "gender"]])


def test_a_model_without_text_takes_events_alone(shop, serving):
    options = {"labels": shop.joins[1], "target": "gender", "item_column": "item", "jobs": 1}
    model = USERS.train(shop.log, **options)
    logs = shop.events.groupby("user_id", sort=False)
    users = [{"user_id": user, "events": records(rows)} for user, rows in logs]
    with serving(create_app(model, jobs=1)) as client:
        assert_tags(client.post("/predict", json={"users": users}), USERS.predict(model, shop.log))
        (evidence,) = client.post("/explain", json=users[1]).json()["targets"]
        assert evidence["items"][0]["item"] in ("i2", "i3", "x2", "x3")
        assert "reads no text" in client.post("/predict", json=users[0] | {"texts": "a"}).text


def test_an_id_is_enough_where_a_table_has_all_the_text(shop, serving):
    shop.events[["user_id", "type"]].to_csv(log := shop.folder / "visits.csv", index=False)
    people = shop.joins[1]
    model = USERS.train(log, join=people, text_column="bio", target="gender", jobs=1)
    users = [{"user_id": user} for user in shop.people["user_id"]]
    with serving(create_app(model, join=people, jobs=1)) as client:
        answer = client.post("/predict", json={"users": users})
    assert_tags(answer, USERS.predict(model, log, join=people))
