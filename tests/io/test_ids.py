"""The one rule for ids, in data, labels and lists of users who opted out."""

import io
import json
from decimal import Decimal

import pandas as pd
import pytest
from click.testing import CliRunner

from profiler import ProfilerError
from profiler.cli.main import cli
from profiler.io import read_users

DATA = "account_id,text\n007,a\n120,b\nAB12,c\n110101199001010011,d\n1,e\n2,f\n"
EVERYONE = ["007", "120", "AB12", "110101199001010011", "1", "2"]
SPELLINGS = ["7", "7.0", "7.00", " 7\t", "\u200b7\u200e", "\ufeff7", "\u30007\xa0", '="7"']


def rows_of(ids, heading="text", cell="a"):
    return pd.DataFrame({"user_id": ids, heading: cell}).to_csv(index=False)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spellings_of_an_id_are_one_user_everywhere(save, contents, spelling):
    data = save(rows_of([spelling, "7", "8"]))
    labels = save(rows_of([spelling, "8"], "gender", ["f", "m"]), "labels.csv")
    assert contents(read_users(data, labels=labels)) == {"7": (["a", "a"], "f"), "8": (["a"], "m")}
    assert read_users(data, exclude=save(rows_of([spelling]), "out.csv")).ids == ["8"]


def test_null_markers_are_no_users_but_names_are(save):
    users = read_users(save(rows_of(["1", "NULL", "\\N", "nan", "None", "-", "Nan", "NULL"])))
    assert (users.ids, users.reading.rows_without_id) == (["1", "Nan"], 6)


def test_decimals_in_parquet(save):
    frame = pd.DataFrame({"uid": [Decimal("7.000"), Decimal(10**18 + 1)], "text": "a"})
    assert read_users(save(frame.to_parquet())).ids == ["7", str(10**18 + 1)]


@pytest.mark.parametrize(
    "rounded",
    [
        "1.10101E+17",
        "1E+17",
        "1e17",
        "1,10101E+17",
        "1.1010119900101002e17",
        "110101199001010016.0",
        "4750000000000000",
        "4,750,000,000,000,000",
    ],
)
def test_rounded_ids_are_refused_everywhere(save, rounded):
    good, bad = (
        save(rows_of(["1", "2"])),
        save(rows_of(["1", rounded], "text", ["f", "m"]), "b.csv"),
    )
    for data, options in [(bad, {}), (good, {"exclude": bad}), (good, {"labels": bad})]:
        with pytest.raises(ProfilerError, match=r"b.csv, row 3: .* rounded by a spreadsheet"):
            read_users(data, targets=["text"] * ("labels" in options), **options)


def test_long_ids_that_all_end_in_a_zero_were_rounded(save):
    with pytest.raises(ProfilerError, match="rounded"):
        read_users(save(rows_of([f"47512345678{n:04}0" for n in range(1, 9)])))


@pytest.mark.parametrize("ids", [["1e17", "ab3f"], ["4000000000000000", "4000000000000001"]])
def test_ids_that_only_look_rounded(save, ids):
    assert read_users(save(rows_of(ids))).ids == ids


def test_sixteen_digits_in_a_workbook_s_number_cell(save):
    book = io.BytesIO()
    pd.DataFrame({"uid": [4751234567890123], "text": "a"}).to_excel(book, engine="xlsxwriter")
    with pytest.raises(ProfilerError, match="rounded"):
        read_users(save(book.getvalue()))


@pytest.mark.parametrize(
    "listed",
    [
        "7\n120\nab12\n",
        "００７\n0120\nＡＢ１２\n",
        "120,007,AB12",
        "120 007 AB12\n",
        "120、007\nAB12\n",
        '["007", 120, "AB12"]',
        "id,account_id,asked\n1,007,2024-01-05\n2,120,2024-01-06\n3,AB12,2024-01-06\n",
        "id,who\n1,007\n2,120\n3,AB12\n",
        ",0\n0,007\n1,120\n2,AB12\n",
        "序号,用户ID,原因\n1,007,甲\n2,120,乙\n3,AB12,丙\n",
        "120 张三\n007 李四\nAB12 王五\n",
        "退订用户：120，007\nAB12 # by mail\n",
        "id,member\n2,120\n1,007\n17,AB12\n",
        "1,007\n2,120\n3,AB12\n",
        "2024-01-05\t007\n2024-01-06\t120\n2024-01-06\tAB12\n",
        "order_id,uid\n1,007\n2,120\n2,AB12\n",
        pd.DataFrame({"x": ["007", "120", "AB12"]}, [1, 2, 5]).to_parquet(),
    ],
    ids=range(17),
)
def test_an_opt_out_list_leaves_out_its_users_and_no_others(save, listed):
    users = read_users(save(DATA), exclude=save(listed, "out.txt"))
    assert (users.ids, users.reading.unmatched_exclusions) == (EVERYONE[3:], 0)


def test_ids_that_match_nobody_are_counted(save, told):
    users = read_users(save(DATA), exclude=save("user_id\n120\n999\n998\n", "out.txt"))
    assert (users.reading.excluded_users, users.reading.unmatched_exclusions) == (1, 2)
    assert "2 of the ids to exclude matched nobody" in told.text


def test_a_lone_id_that_may_be_rounded_still_covers_its_user(save):
    users = read_users(save(DATA), exclude=save("110101199001010000\n", "out.txt"))
    assert users.ids == [user for user in EVERYONE if len(user) < 18]


@pytest.mark.parametrize(
    ("data", "listed", "cause"),
    [
        (DATA, "imei,openid\n55,66\n77,88\n", "which column of .*out.txt"),
        (DATA, "id,kunde\n2,120\n17,7\n", "which column of .*out.txt"),
        ("id,text\n17,a\n120,b\n", "id,user_id\n17,120\n", "which column of .*out.txt"),
        ("text\na\nb\n", "1\n", "--exclude needs user ids"),
    ],
)
def test_an_opt_out_that_cannot_be_kept_is_refused(save, data, listed, cause):
    with pytest.raises(ProfilerError, match=cause):
        read_users(save(data), exclude=save(listed, "out.txt"))


def test_labels_are_matched_by_the_data_s_own_heading(save):
    labels = save("id,account_id,gender\n1,2,f\n2,1,m\n", "labels.csv")
    users = read_users(save(DATA), labels=labels)
    assert (users.ids, users.labels.to_dict("list")) == (["1", "2"], {"gender": ["m", "f"]})


def test_labels_are_never_joined_on_a_row_counter(save):
    labels = save("id,nr,gender\n1,120,f\n2,007,m\n", "labels.csv")
    assert read_users(save(DATA), labels=labels).ids == ["007", "120"]


def test_every_list_given_counts(save):
    lists = ["--exclude", save("120\n", "a.txt"), "--exclude", save("1\n2\n", "b.txt")]
    result = CliRunner().invoke(cli, [*map(str, ["inspect", save(DATA), "--json", *lists])])
    assert json.loads(result.stdout)["users"] == 3
    twice = ["inspect", save(DATA), "--labels", lists[1], "--labels", lists[3]]
    assert "--labels was given twice" in CliRunner().invoke(cli, [*map(str, twice)]).stderr


def test_single_precision_ids_are_rounded(save):
    frame = pd.DataFrame({"uid": pd.Series([123456789, 123456790], dtype="float32"), "text": "a"})
    with pytest.raises(ProfilerError, match="rounded"):
        read_users(save(frame.to_parquet()))
