"""--join: a table's columns, added to a log without multiplying or dropping a row."""

import json
import tempfile

import pandas as pd
import pytest

from profiler.errors import AmbiguousError, ProfilerError
from profiler.io import convert, read_users, stream_users, write_table
from profiler.io.schema import Schema
from profiler.io.users import joins

LOG = "user_id,item_id\na,1\nb,2\na,2.0\na,3\n"
ITEMS = "Item ID,brand,title,price\n2,acme,Blue cup,5\n1.0,zed,Red hat,7\n,x,x,0\n,y,y,0\n"
PROFILES = "user_id,city,bio,gender\na,Wuhan,likes cats,f\nb,Xian,,m\n"


def test_tables_of_items_and_users_in_every_role(save, told):
    users = read_users(
        save(LOG),
        join=[save(ITEMS, "items.csv"), save(PROFILES, "profiles.csv")],
        item_columns="brand",
        value_columns="price",
        text_columns=["title", "bio"],
        features="city",
        targets="gender",
    )
    assert users.fields["item:brand"].tolist() == [["zed", "acme", ""], ["acme"]]
    assert users.fields["value:price"][0][:2] == [7, 5]
    assert users.texts == [["Red hat", "Blue cup", "likes cats"], ["Blue cup"]]
    assert users.fields["text:bio"].tolist() == ["likes cats", ""]
    assert users.features["city"].tolist() == ["Wuhan", "Xian"]
    assert users.labels["gender"].tolist() == ["f", "m"]
    assert "joined items.csv by 'item_id'; 1 of 4 rows (25.0%) are unmatched" in told.text
    assert "joined profiles.csv by 'user_id'; 0 of 4 rows" in told.text


def test_a_joined_column_is_no_target_unless_it_is_named(save):
    users = read_users(save(LOG), join=save(PROFILES, "p.csv"), item_columns="item_id")
    assert users.labels.columns.empty


@pytest.mark.parametrize("name", ["b.parquet", "b.xlsx", "b.jsonl", "b.tsv.gz", "x[1]=y.csv"])
def test_a_chain_in_any_order_and_format(save, tmp_path, name):
    write_table(pd.DataFrame({"brand": ["acme", "zed"], "land": ["cn", "de"]}), tmp_path / name)
    users = read_users(save(LOG), join=[tmp_path / name, save(ITEMS, "i.csv")], item_columns="land")
    assert users.fields["item:land"].tolist() == [["de", "cn", ""], ["cn"]]


def test_a_list_of_keys_gives_a_list(save):
    log = save("user_id,item_id\na,1|3|2\nb,2\n")
    users = read_users(log, join=save(ITEMS, "i.csv"), item_columns=["item_id", "brand"])
    assert users.fields["item:brand"].tolist() == [["zed\tacme"], ["acme"]]


def test_side_columns_for_the_sogou_layout(save):
    log = save("a\t1\t1\t1\t口红\t考研\nb\t2\t2\t2\t篮球\t游戏\n", "users.TRAIN")
    table = save("id,city\nb,Xian\na,Wuhan\n", "p.csv")
    assert read_users(log, join=table, features="city").features["city"].tolist() == [
        "Wuhan",
        "Xian",
    ]


def test_several_shared_columns_ask_which(save):
    log = save("user_id,item_id,price\na,1,99\n")
    items, roles = save(ITEMS, "i.csv"), {"item_columns": "brand", "value_columns": "price"}
    with pytest.raises(AmbiguousError, match="shares several columns") as doubt:
        read_users(log, join=items, **roles)
    assert {"join": [f"{items}=Item ID"]} in doubt.value.readings.values()
    for join in ([items, f"{items}=item_id"], [(pd.read_csv(items), "item_id")]):
        users = read_users(log, join=join, **roles)
        assert users.fields.iloc[0].tolist() == [["zed"], [99]]
    assert read_users(log, join=items, schema=users.schema).fields.equals(users.fields)


@pytest.mark.parametrize(
    ("table", "suffix", "cause"),
    [
        ("item_id,brand\n9,a\n1,b\n9.0,a\n", "", "has 2 rows whose 'item_id' is '9'"),
        ("item_id,brand\n1,a\n1.2E+15,b\n", "", "row 3: the id .* was rounded"),
        ("sku,brand\n1,a\n2,b\n", "", "does not share a column"),
        ("item_id,brand\n1,a\n", "=brand", "does not share the column 'brand'"),
        ("item_id,brand\n1,a\n", "=sku", "has no column 'sku'"),
        ("", "", "is empty"),
    ],
)
def test_a_table_that_cannot_be_joined(save, table, suffix, cause):
    with pytest.raises(ProfilerError, match=cause):
        read_users(save(LOG), join=f"{save(table, 't.csv')}{suffix}", item_columns="item_id")


def test_a_model_asks_for_its_table_unless_the_log_has_the_columns(save, tmp_path):
    tables = [save(ITEMS, "items.csv"), save(PROFILES, "profiles.csv")]
    trained = read_users(
        save(LOG), join=tables, item_columns="brand", text_columns="bio", features="city"
    )
    record = json.dumps([trained.schema.to_dict(), trained.reading.joins])
    assert str(tmp_path) not in record and "acme" not in record
    options = {"schema": Schema(**json.loads(record)[0]), "features": "city"}
    with pytest.raises(ProfilerError, match=r"lacks 'city', 'bio'.* by 'user_id'.*--join FILE"):
        read_users(save(LOG), join=tables[0], **options)
    whole = "user_id,brand,bio,city\na,zed,likes cats,Wuhan\nb,acme,,Xian\n"
    whole += "a,acme,likes cats,Wuhan\na,,likes cats,Wuhan\n"
    assert read_users(save(whole), **options).to_frame().equals(trained.to_frame())


def test_a_table_larger_than_its_memory_spills_and_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(joins, "JOIN_BYTES", 24 * 2**20)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    keys = pd.Series(range(150_000))
    items = pd.DataFrame({"item_id": keys, "brand": keys.astype(str) + "x" * 200})
    log = pd.DataFrame({"user_id": ["a", "b"], "item_id": [149_999, 5]})
    spilled, close = [], joins.JoinedTable.close

    def closing(table):
        spilled.extend(tmp_path.glob("profiler-*/*"))
        close(table)

    monkeypatch.setattr(joins.JoinedTable, "close", closing)
    (users,) = stream_users(log, join=items, item_columns="brand")
    assert users.fields["item:brand"].tolist() == [[f"{n}{'x' * 200}"] for n in (149_999, 5)]
    assert spilled and not list(tmp_path.iterdir())


def test_no_output_replaces_a_joined_table(save):
    items = save(ITEMS, "items.csv")
    with pytest.raises(ProfilerError, match="input"):
        convert(save(LOG), items, join=f"{items}=item_id", item_columns="brand")
    assert items.read_text() == ITEMS
