"""Reading items, actions, values, times and single text columns as named fields."""

import random

import numpy as np
import pandas as pd
import pytest

from profiler import limits
from profiler.errors import AmbiguousError, ProfilerError
from profiler.io import convert, read_users, stream_users
from profiler.io.events import fields_of
from profiler.io.fields import fingerprints, has_data
from profiler.io.lists import find_separator
from profiler.io.users import grouping
from profiler.io.users.reading import stream_unlabelled
from profiler.profiling.inputs import inputs_of, sample_unlabelled

LOG = """user_id,item,type,amount,time,gender
a,7.0,buy,"1,200.5",2024-03-02 10:00,f
b,NULL,view,,2024-03-01 09:00,m
a,009,view,3,2024-03-01 08:30,f
a,Angry Birds,,4,,f
"""
ROLES = {"item_columns": "item", "action_columns": "type", "value_columns": "amount"}


def plain(fields):
    """Each field as Python lists, with None for NaN."""
    return {
        name: [one if isinstance(one, str) else [e if e == e else None for e in one] for one in own]
        for name, own in fields.to_dict("list").items()
    }


def seconds(time):
    return pd.Timestamp(time).timestamp()


def test_events_are_cleaned_and_put_in_time_order(save, told):
    users = read_users(save(LOG), **ROLES)
    assert users.ids == ["a", "b"] and users.texts == [[], []]
    assert plain(users.fields) == {
        "item:item": [["009", "7", "Angry Birds"], [""]],
        "action:type": [["view", "buy", ""], ["view"]],
        "value:amount": [[3, 1200.5, 4], [None]],
        "time:time": [
            [seconds("2024-03-01 08:30"), seconds("2024-03-02 10:00"), None],
            [seconds("2024-03-01 09:00")],
        ],
    }
    assert list(users.labels) == ["gender"]
    assert list(users.to_frame()) == ["text", *users.fields]
    assert "text: none; items: item; actions: type; values: amount; time: time" in told.text


@pytest.mark.parametrize("sort_bytes", [2**25, 20_000, 1000])
def test_any_order_of_rows_gives_the_same_users(save, small_blocks, monkeypatch, sort_bytes):
    monkeypatch.setattr(grouping, "SORT_BYTES", sort_bytes)
    rows = [f"u{n % 23},i{n},{n},{1_700_000_000 + n}\n" for n in range(500)]
    random.Random(0).shuffle(rows)
    path = save("user_id,item,price,time\n" + "".join(rows))
    options = {"item_columns": "item", "value_columns": "price", "timezone": "UTC"}
    batches = list(stream_users(path, batch_size=10, **options))
    assert [len(batch) for batch in batches] == [10, 10, 3]
    for batch in batches:
        found = plain(batch.fields)
        for user, items, prices in zip(batch.ids, found["item:item"], found["value:price"]):  # noqa: B905
            assert prices == list(range(int(user[1:]), 500, 23))
            assert items == [f"i{price:.0f}" for price in prices]


def test_a_batch_of_busy_users_ends_early_and_an_endless_one_is_refused(save, monkeypatch):
    path = save("user_id,item\n" + "".join(f"u{n // 10},i{n}\n" for n in range(40)))
    monkeypatch.setattr("profiler.io.users.reading.BATCH_CHARACTERS", 300)
    assert [len(batch) for batch in stream_users(path, item_columns="item")] == [2, 2]
    monkeypatch.setattr(limits, "USER_EVENTS", 5)
    with pytest.raises(ProfilerError, match="more than the limit of 5 events"):
        read_users(path, item_columns="item")


def test_text_is_guessed_only_by_its_heading(save):
    rows = "a,1,what a very fine day\nb,2,this is not so good\n"
    assert read_users(save("user_id,item,note\n" + rows), item_columns="item").texts == [[], []]
    headed = read_users(save("user_id,item,review\n" + rows), item_columns="item")
    assert headed.texts[0] == ["what a very fine day"]


def test_several_text_columns_are_fields_unless_they_are_a_run(save):
    rows = "a,x,\na,y,z\n"
    users = read_users(save("user_id,title,body\n" + rows), text_columns=["title", "body"])
    assert users.texts == [["x", "y", "z"]]
    assert plain(users.fields) == {"text:title": ["x\ty"], "text:body": ["z"]}
    assert read_users(save("user_id,query1,query2\n" + rows)).fields.columns.empty


def test_the_time_of_texts_is_a_field_only_if_it_is_named(save):
    path = save("user_id,text,time\na,late,2024-03-02\na,early,2024-03-01\n")
    unnamed, named = read_users(path), read_users(path, time_column="time")
    assert unnamed.fields.columns.empty and list(named.fields) == ["time:time"]
    assert named.texts == unnamed.texts == [["late", "early"]]
    assert read_users(path, time_column="time", schema=unnamed.schema).fields.columns.empty


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("a,4.71063E+12,1,2024-03-01", r"row 3: the id '4.71063E\+12' was rounded.*merges items"),
        ("a,5,much,2024-03-01", "row 3, column amount: 'much' is not a number"),
        ("a,5,1,2024-02-30", "row 3, column time: '2024-02-30' is not a date"),
        ("a,5,1,2024-03-01T10:00:00Z", "row 3, column time: .* give --timezone"),
    ],
)
def test_a_bad_cell_is_placed(save, cell, cause):
    path = save(f"user_id,item,amount,time\na,4,1,2024-03-01\n{cell}\n")
    with pytest.raises(ProfilerError, match=cause):
        read_users(path, item_columns="item", value_columns="amount")


@pytest.mark.parametrize(
    "time",
    [
        "1709251200",
        "1709251200000",
        "2024-03-01T00:00:00Z",
        "2024-03-01 02:00:00+02:00",
        "2024/3/1 8:00",
        "2024-03-01 08",
        "2024年3月1日 8点",
    ],
)
def test_times_are_local(save, time):
    path = save(f"user_id,item,time\na,4,{time}\n")
    users = read_users(path, item_columns="item", timezone="Asia/Shanghai")
    assert plain(users.fields)["time:time"] == [[seconds("2024-03-01 08:00")]]


def test_the_order_of_day_and_month_is_settled_once_and_remembered(save, small_blocks, told):
    rows = "user_id,item,date\n" + "a,4,1/11/2001\n" * 1100
    users = read_users(save(rows + "b,4,25/11/2001\n"), item_columns="item", since="2001-11-01")
    assert set(users.fields["time:date"][0]) == {seconds("2001-11-01")}
    assert "have the day first" in told.text
    later = read_users(save(rows), schema=users.schema)
    assert set(later.fields["time:date"][0]) == {seconds("2001-11-01")}
    with pytest.raises(ProfilerError, match="may have the day or the month first"):
        read_users(save(rows), item_columns="item")


def test_the_decimal_mark_is_settled_once(save, small_blocks):
    path = save("user_id;price\na;2,5\n" + "b;1,250\n" * 100)
    assert set(read_users(path, value_columns="price").fields["value:price"][1]) == {1.25}


def test_a_duration_is_no_time_and_two_dates_are_a_doubt(save):
    durations = save("user_id,item,time\na,4,312.55\na,5,1240.75\n")
    assert list(read_users(durations, item_columns="item").fields) == ["item:item"]
    dates = save("user_id,item,ordered,shipped\na,4,2024-03-01,2024-03-04\n")
    with pytest.raises(AmbiguousError, match="--time-column ordered"):
        read_users(dates, item_columns="item")


@pytest.mark.parametrize(
    ("cells", "separator"),
    [
        (["微信|抖音", "淘宝"], "|"),
        (["微信、抖音、淘宝", "微博"], "、"),
        (["Angry Birds;Maps", "Mail;Clock"], ";"),
        (["12,7,9", "44"], ","),
        (["N12 N7", "N9 N44 N3"], " "),
        (["rock, pop", "pop, jazz", "jazz", "rock"], ","),
        (["maps,mail,clock", "chess,notes", "bank,news,radio"], ","),
        (["Smith, J.", "Jones, A.", "Smith, A.", "Smith"], None),
        (["Smith,John", "Jones,Ann", "Smith,Ann"], None),
        (["Paris, France", "Lyon, France", "Rome, Italy"], None),
        (["Eat, Pray, Love", "Emma", "Dune", "Beloved"], None),
        (["Hello | Official Video", "Yesterday", "Help"], None),
        (["Simon &amp; Schuster", "Penguin"], None),
        (["你好，李焕英", "长津湖", "再见，少年"], None),
        (["red hot chili peppers", "tool", "u2"], None),
        (["1,200", "13,500"], None),
    ],
)
def test_lists_are_told_from_names(cells, separator):
    assert find_separator(cells) == separator


def test_lists_in_any_format(save, tmp_path, told):
    frame = pd.DataFrame({"user_id": ["a", "b", "c"], "apps": [["x, y", "7.0"], ["z"], []]})
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    frame.to_csv(tmp_path / "a.csv", index=False)
    barred = save('user_id,apps\na,"x, y|NULL|7.0"\nb,z\nc,\n')
    for data in (frame, *tmp_path.glob("a.*"), barred):
        users = read_users(data, item_columns="apps")
        assert plain(users.fields) == {"item:apps": [["x, y\t7"], ["z"], [""]]}
    assert "cells of 'apps' are lists, split at '|'" in told.text


def test_a_model_keeps_its_choice_about_lists(save):
    split = read_users(save("user_id,apps\na,x|y\n"), item_columns="apps").schema
    whole = read_users(save("user_id,apps\na,x\n"), item_columns="apps").schema
    new = save("user_id,apps\na,p | q\nb,r\n")
    assert plain(read_users(new, schema=split).fields)["item:apps"][0] == ["p\tq"]
    new = save("user_id,apps\na,p|q\n")
    assert plain(read_users(new, schema=whole).fields)["item:apps"][0] == ["p|q"]


def test_named_columns_are_never_targets_or_ids(save):
    path = save("shop_id,user_id,type,city\n" + "s1,a,buy,x\ns2,b,view,y\n")
    labels = save("user_id,City,gender\na,x,f\nb,y,m\n", "labels.csv")
    roles = {"item_columns": "shop_id", "action_columns": "type", "features": "city"}
    assert read_users(path, **roles).labels.columns.empty
    assert list(read_users(path, labels=labels, **roles).labels) == ["gender"]
    for clash in (
        {"targets": "type"},
        {"id_column": "type"},
        {"labels": labels, "targets": "city"},
    ):
        with pytest.raises(ProfilerError, match="cannot be both"):
            read_users(path, **roles, **clash)


def test_new_data_gives_the_trained_fields_or_is_refused_by_name(save):
    trained = read_users(save(LOG), **ROLES)
    new = save("Time,Amount,sku,user_id,TYPE,review\n2024-04-01,2,9,c,buy,very nice indeed\n")
    with pytest.raises(ProfilerError, match=r"lacks 'item'.*--item-column"):
        read_users(new, schema=trained.schema)
    users = read_users(new, schema=trained.schema, item_columns="sku")
    assert list(users.fields) == list(trained.fields) and users.texts == [[]]
    assert plain(users.fields)["item:item"] == [["9"]]
    with pytest.raises(ProfilerError, match="matches no item column of the model"):
        read_users(new, schema=trained.schema, item_columns=["sku", "review"])


def test_a_trained_text_is_not_replaced_by_a_column_that_was_passed_over(save):
    path = save("user_id,item,title,review\na,1,Red hat,very nice indeed\n")
    trained = read_users(path, item_columns="item", text_columns="title").schema
    with pytest.raises(ProfilerError, match=r"lacks 'title'.*--text-column"):
        read_users(save("user_id,item,review\nb,1,not so nice\n"), schema=trained)


def test_unlabelled_users_keep_their_events(save):
    users = read_users(save(LOG + "c,5,view,1,2024-03-01,\n"), sample_unlabelled=True, **ROLES)
    assert plain(users.unlabelled.fields)["item:item"] == [["5"]]
    more = save("user_id,item\nd,6\ne,6\nf,\ng,8\n", "more.csv")
    batches = [users, users.unlabelled, *stream_unlabelled(more, schema=users.schema)]
    sample = sample_unlabelled((batch.to_frame() for batch in batches), users.to_frame())
    assert list(sample) == list(users.to_frame())
    assert plain(sample)["item:item"] == [["5"], ["6"], ["8"]]
    assert plain(sample)["value:amount"] == [[1], [None], [None]]


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_convert_loses_no_field(save, tmp_path, name):
    join = save("user_id,bio\na,likes cats\nb,runs\n", "profiles.csv")
    items = save("item,title\n7,Seven\n009,Nine\n", "items.csv")
    options = {**ROLES, "text_columns": ["title", "bio"], "targets": "gender"}
    before = read_users(save(LOG), join=[join, items], **options)
    assert convert(save(LOG), tmp_path / name, join=[join, items], **options).users == 2
    after = read_users(tmp_path / name, **options)
    assert plain(after.fields) == plain(before.fields) and after.labels.equals(before.labels)
    assert [sorted(own) for own in after.texts] == [sorted(own) for own in before.texts]


def test_dataframes_are_read_as_files_are(save):
    path = save(LOG)
    frame = pd.read_csv(path, dtype={"item": object}, parse_dates=["time"], thousands=",")
    frame.loc[0, "item"] = 7.0
    expected = read_users(path, **ROLES)
    for data in (frame, frame.set_index("user_id"), [frame[:2], frame[2:]]):
        users = read_users(data, **ROLES)
        assert users.ids == expected.ids and plain(users.fields) == plain(expected.fields)
    users = read_users(
        frame.drop(columns="gender"),
        labels=pd.Series({"a": "young", "b": "old"}, name="age"),
        join=pd.DataFrame({"item": [7], "brand": ["acme"]}),
        exclude=pd.DataFrame({"user_id": ["b"]}),
        targets="age",
        item_columns="brand",
    )
    assert users.ids == ["a"] and users.labels["age"].tolist() == ["young"]
    assert plain(users.fields)["item:brand"] == [["", "acme", ""]]
    with pytest.raises(ProfilerError, match="the DataFrame has no column 'sku'"):
        read_users(frame, item_columns="sku")


def test_python_lists_are_read_as_cells_are(save):
    lists = {
        "item:item": [[7.0, "009", "Angry Birds"], [None]],
        "action:type": [["buy", "view", None], ["view"]],
        "value:amount": [["1,200.5", 3, np.int64(4)], [None]],
        "time:time": [
            ["2024-03-02 10:00", pd.Timestamp("2024-03-01 08:30"), None],
            ["2024-3-1 9:00"],
        ],
    }
    assert plain(fields_of(lists)) == plain(read_users(save(LOG), **ROLES).fields)
    with pytest.raises(ProfilerError, match="differ in length"):
        fields_of({"item:a": [["x"]], "value:b": [[1, 2]]})


def test_who_has_data_and_who_has_the_same():
    items = [["x", "y"], ["y", "x"], ["y", "x"], [""], []]
    fields = fields_of({"item:a": items, "value:b": [[1, 2], [2, 1], [1, 2], [None], []]})
    assert has_data(inputs_of([""] * 4 + ["hi"], fields=fields)).tolist() == [1, 1, 1, 0, 1]
    first, same, other, *_ = fingerprints(fields)
    assert first == same != other
