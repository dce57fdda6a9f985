import gzip
import io
import json
import os
import subprocess
import sys

import pandas as pd
import pytest
from sklearn.model_selection import check_cv

from profiler import limits
from profiler.errors import AmbiguousError, ProfilerError
from profiler.io import Source, read_users, stream_users, write_table

HEADER = "user_id,gender,text\n"
BODY = "007,m,股票行情\n110101199003074518,f,连衣裙\n007,m,NA\nu3,f,null\n"
CLEAN = HEADER + BODY
USERS = {
    "007": (["股票行情", "NA"], "m"),
    "110101199003074518": (["连衣裙"], "f"),
    "u3": (["null"], "f"),
}
FRAME = pd.read_csv(io.StringIO(CLEAN), dtype=str, keep_default_na=False)
FORMS = {
    "csv": CLEAN,
    "tsv": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "pipes": CLEAN.replace(",", "|"),
    "sep line": "sep=~\n" + CLEAN.replace(",", "~"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "title": "Users of March\nExported,2024-03-01\n\n" + CLEAN,
    "padded title": "Users of March,,\n,,\n" + CLEAN,
    "many blank rows": "\n" * 500 + CLEAN,
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,\n  \n"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing on the rows only": HEADER + BODY.replace("\n", ",\n"),
    "trailing on the header only": "user_id,gender,text,\n" + BODY,
    "index": FRAME.to_csv(),
    "index saved twice": FRAME.reset_index(names="Unnamed: 0").to_csv(index=False),
    "all quoted": FRAME.to_csv(index=False, quoting=1),
    "other case": "User ID, GENDER ,Text\n" + BODY,
    "spaces after commas": CLEAN.replace(",", ", "),
    "other order": FRAME[["text", "gender", "user_id"]].to_csv(index=False),
    "chinese": "用户ID,性别,搜索词\n" + BODY,
    "unusual names": "account_id,group,said\n" + BODY,
    "underlined": HEADER + "---,---,---\n" + BODY,
    "joined files": CLEAN + "\ufeff" + HEADER,
    "no header": BODY,
    "tsv with no header": BODY.replace(",", "\t"),
    "hive": BODY.replace(",", "\x01") + "u3\x01\\N\x01\\N\n",
    "jsonl": FRAME.to_json(orient="records", lines=True),
    "gzip": gzip.compress(CLEAN.encode("gb18030")),
    "parquet": FRAME.set_axis([5, 3, 9, 1]).to_parquet(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_alike(save, contents, form):
    path = save(FORMS[form], "数据 [1]/x[1]")
    assert contents(read_users(path)) == USERS
    (batch,) = stream_users(path)
    assert contents(batch) == {user: row[:1] for user, row in USERS.items()}


def test_a_workbook_with_a_title_numbers_and_a_sheet_of_notes(tmp_path, contents):
    with pd.ExcelWriter(tmp_path / "users.xlsx", engine="xlsxwriter") as book:
        pd.DataFrame({"note": ["Read me"]}).to_excel(book, sheet_name="notes")
        frame = pd.DataFrame({"用户ID": [7, 8], "年龄": [1.0, 2.0], "内容": ["天气", 12306]})
        frame.to_excel(book, sheet_name="users", startrow=2)
        book.sheets["users"].write(0, 0, "March")
    users = read_users(tmp_path / "users.xlsx", targets=["age"])
    assert contents(users) == {"7": (["天气"], "1"), "8": (["12306"], "2")}


def test_lists_and_numbers_in_json_and_parquet(save, contents):
    records = [
        {"user_id": 110101199003074518, "texts": ["a", None, "b"]},
        {"user_id": 2, "texts": None, "age": 1},
        {"user_id": 3, "texts": ["c"], "age": 2},
    ]
    expected = {"110101199003074518": (["a", "b"], None), "2": ([], "1"), "3": (["c"], "2")}
    for data in ["\n".join(map(json.dumps, records)), pd.DataFrame(records).to_parquet()]:
        assert contents(read_users(save(data), keep_unlabelled=True)) == expected


def test_half_an_emoji_in_json(save):
    assert read_users(save('{"id": 1, "text": "hi \\ud83d"}\n')).texts == [["hi ?"]]


def test_standard_input(monkeypatch, contents):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FORMS["gzip"])))
    assert contents(read_users("-")) == USERS


def test_several_files_or_a_folder(save, contents):
    first = save(FRAME[:2].to_csv(index=False), "log/day=1/part", "gb18030")
    second = save(FRAME[2:].iloc[:, ::-1].to_parquet(), "log/day=2/part")
    for clutter in ["_SUCCESS", ".part.crc", "_temporary/part"]:
        save("clutter", f"log/{clutter}")
    save("", "log/empty")
    assert contents(read_users([first, second])) == USERS
    assert contents(read_users(first.parent.parent)) == USERS


def test_an_ascii_locale_and_no_heavy_imports(save):
    path = save(CLEAN, "数据/users.csv", "gb18030")
    script = (
        "import sys; from profiler.io import stream_users; "
        "print(ascii(next(stream_users(sys.argv[1])).texts[1]), "
        "{'duckdb', 'pyarrow.parquet', 'pyarrow.dataset'} & set(sys.modules))"
    )
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-c", script, path]
    printed = subprocess.check_output(command, env=os.environ | ascii_only, text=True)
    assert printed == f"{['连衣裙']!a} set()\n"


def refused_then_read(path):
    """Rows between two stray marks could be one cell, so the user must say."""
    with pytest.raises(AmbiguousError, match=r"row 2: .* --no-quotes"):
        read_users(path)
    return read_users(path, quotes=False)


@pytest.mark.parametrize("delimiter", [",", "\t"])
@pytest.mark.parametrize("later", ["c", '"c" d', 'c"', '"c'])
def test_a_lone_quote_swallows_nobody(save, delimiter, later):
    text = f'{HEADER}1,m,"a\n2,f,b\n3,m,{later}\n'.replace(",", delimiter)
    read = refused_then_read if later == 'c"' else read_users
    assert read(save(text)).texts == [['"a'], ["b"], [later]]


def test_tabs_and_line_breaks_in_a_cell_separate_texts(save, small_blocks):
    rows = "".join(f'{n},"a, ""b""\r\n\nc\td{"e" * n}"\r\n' for n in range(300))
    users = read_users(save("user_id,text\r\n" + rows))
    assert users.texts == [['a, "b"', "c", "d" + "e" * n] for n in range(300)]


def test_a_late_row_with_extra_fields_keeps_them_in_its_text(save):
    rows = "".join(f"{n},{'mf'[n % 2]},word\n" for n in range(5000))
    users = read_users(save(f"{HEADER}{rows}x,m,one, two,three\ny,f,last\n"))
    assert list(users.texts[-2:]) == [["one, two,three"], ["last"]]


def test_extra_fields_with_no_text_to_join_are_refused(save):
    with pytest.raises(ProfilerError, match="row 4: 4 fields where the table has 3"):
        read_users(save("user_id,text,gender\n1,a,m\n2,b,f\n3,c,d,m\n"))


def test_a_field_of_500_kb_and_a_nul(save):
    long = "天" * 170_000
    assert read_users(save(f'{HEADER}1,m,"{long}"\n2,f,a\0b\n')).texts == [[long], ["a\0b"]]


def test_spellings_of_one_label_become_the_commonest(save):
    rows = (
        "1,Male,1.0,a\n2,male ,1,b\n3,male,2.0,c\n4,ＦＥＭＡＬＥ,0,d\n5,female,,e\n6,female,\\N,f\n"
    )
    labels = read_users(save("user_id,gender,age,text\n" + rows)).labels
    assert labels["gender"].tolist() == ["male"] * 3 + ["female"] * 3
    assert labels["age"].fillna("?").tolist() == ["1", "1", "2", "0", "?", "?"]


def test_unknown_labels(save):
    path = save("user_id,region,text\n1,-1.0,a\n2,未知,b\n3,NA,c\n4,EU,d\n5,0,e\n")
    assert read_users(path, unknown=["-1", "未知"]).ids == ["4", "5"]
    assert read_users(path, unknown=["-1", "未知", ""]).ids == ["3", "4", "5"]


def test_scikit_learn_can_split_labels_with_unknowns(save):
    labels = read_users(save("id,gender,age,text\n1,m,,a\n2,,1,b\n3,f,2,c\n4,,1,d\n")).labels
    assert labels.isna().sum().tolist() == [2, 1]
    assert len(list(check_cv(2, labels, classifier=True).split(labels, labels))) == 2


def test_gaps_and_conflicts_are_counted(save, told, contents):
    log = save("user_id,query\n1,a\n2,b\n3,c\n1,d\n,e\n5,c\n6,\n")
    rows = "1,m\n2,m\n2,f\n3.0,f\n4,f\n5,m\n6,f\n"
    users = read_users(log, labels=save("ID,gender\n" + rows, "labels.csv", "utf-16"))
    assert contents(users) == {
        "1": (["a", "d"], "m"),
        "3": (["c"], "f"),
        "5": (["c"], "m"),
        "6": ([], "f"),
    }
    record = json.loads(json.dumps(users.reading.to_dict()))
    counts = {"rows": 7, "users": 5, "rows_without_id": 1, "duplicates": 1}
    counts |= {"conflicts": {"gender": 1}, "labels_without_text": 2, "text_without_label": 1}
    assert {name: record[name] for name in counts} == counts
    for notice in ["conflicting labels", "no user id", "have no text", "have no label"]:
        assert notice in told.text


WIDE = """when,user_id,gender,city,device,tags,spend,source,query
2024-03-01 09:00,1,m,,phone,"tech, games","1,200.5",web,a
2024-03-02 23:30,2,f,上海,phone,travel,3,web,b
2024-03-03 00:00,1,,北京,laptop,news|tech,,web,c
2024-03-04 12:00,2,f,上海,laptop,,3.0,web,d
"""


def test_roles(save):
    named = {"targets": ["gender"], "multi_label": ["tags"], "numeric": ["spend"]}
    users = read_users(save(WIDE), features=["city"], **named)
    assert users.labels.to_dict("list") == {
        "tags": [["tech", "games", "news"], ["travel"]],
        "spend": [1200.5, 3.0],
        "gender": ["m", "f"],
    }
    assert users.features.to_dict("list") == {"city": ["北京", "上海"]}
    assert list(users.reading.columns.values()) == (
        ["time", "id", "target", "feature", "ignored", "target", "target", "ignored", "text"]
    )
    assert list(read_users(save(WIDE), numeric=["spend"]).labels) == ["spend"]
    guessed = read_users(save(WIDE), features=["city", "tags", "spend"])
    assert (list(guessed.labels), list(guessed.reading.ignored)) == (
        ["gender"],
        ["device", "source"],
    )


def test_columns_by_name_or_position(save):
    users = read_users(save(WIDE), id_column="2", text_columns=["Query", 5], targets=["3"])
    assert users.texts[0] == ["a", "phone", "c", "laptop"]
    assert list(users.labels) == ["gender"]


def test_numbered_text_columns_and_no_id(save, contents):
    users = read_users(save("label,query1,query2\n1,a,b\n0,c,\n"))
    assert contents(users) == {"1": (["a", "b"], "1"), "2": (["c"], "0")}


@pytest.mark.parametrize(
    ("window", "texts"),
    [
        ({"since": "2024-03-03"}, [["c"], ["d"]]),
        ({"until": "2024/3/2"}, [["a"], ["b"]]),
        ({"since": "2024-03-02", "until": "2024-03-03 00:00"}, [["b"], ["c"]]),
    ],
)
def test_a_time_window(save, window, texts):
    assert next(stream_users(save(WIDE), **window)).texts == texts


@pytest.mark.parametrize(
    "listed",
    [
        "007\nu3\n",
        "u3\r\n 007 ",
        '\ufeff"007"\n"u3"\n',
        "opted out\n007\nu3\n",
        "reason,User ID\nasked,007\nminor,u3\n",
        "u3,asked\n007,asked\n",
        pd.DataFrame({"who": ["007", "u3"]}).to_parquet(),
    ],
    ids=range(7),
)
def test_users_who_opted_out(save, listed):
    exclude = save(listed, "out.txt")
    users = read_users(save(CLEAN), exclude=exclude, targets=["gender"])
    assert (users.ids, users.reading.excluded_users) == (["110101199003074518"], 2)
    assert next(stream_users(save(CLEAN), exclude=exclude)).ids == users.ids


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ("", {}, "is empty"),
        (HEADER, {}, "has no users"),
        ("user_id,title,body\n1,aa,bb\n2,cc,dd\n", {}, "--text-column title .* --text-column body"),
        ("who,text\nx,a\nx,b\ny,c\n", {}, "--id-column"),
        (HEADER + "1.10101E+17,m,a\n", {}, "row 2: .* rounded by a spreadsheet"),
        (CLEAN + "Total\n", {}, "row 6: 1 fields"),
        (CLEAN, {"targets": ["age"]}, "no column 'age'; its columns are 'user_id'"),
        (CLEAN, {"targets": ["gender"], "features": ["gender"]}, "both a target and"),
        (CLEAN, {"numeric": ["gender"]}, "row 2, column gender: 'm' is not a number"),
        (CLEAN, {"since": "2024-01-01"}, "need a time column"),
        (CLEAN, {"delimiter": "ab"}, "--delimiter"),
        (WIDE, {"since": "soon"}, "--since must be a date"),
        (WIDE, {"since": "2030-01-01"}, "no users left"),
        (WIDE.replace("2024-03-04", "2024-13-04"), {"since": "2024-01-01"}, "row 5, column when"),
        ('{"id": 1, "text": "a"}\n{"id": 2, "te', {}, "row 2: not one whole JSON object"),
        (FORMS["gzip"][:-9], {}, "cut short"),
        (FORMS["parquet"][:-9], {}, "as Parquet"),
        (b"PK\x03\x04 and no more", {}, "as a workbook"),
    ],
    ids=range(18),
)
def test_refusals_name_the_cause(save, data, options, message):
    with pytest.raises(ProfilerError, match=message):
        read_users(save(data), **options)


def test_a_list_of_opt_outs_may_use_the_datas_own_id_heading(save):
    data, exclude = save("who,text\nann,a\nbo,b\n"), save("why,who\nasked,ann\n", "out.csv")
    assert read_users(data, id_column="who", exclude=exclude).ids == ["bo"]


def test_a_missing_file_and_labels_for_other_users(save, tmp_path):
    with pytest.raises(ProfilerError, match="no such file"):
        read_users(Source(tmp_path / "absent.csv"))
    with pytest.raises(ProfilerError, match="do the ids of the labels match"):
        read_users(save(CLEAN), labels=save("id,age\n8,1\n9,2\n", "labels.csv"))


def test_limits(save, monkeypatch):
    path = save("uid,kind,text\n" + "".join(f"{n},k{n},some words\n" for n in range(1001)))
    with pytest.raises(ProfilerError, match="limit of 1,000 classes"):
        read_users(path, targets=["kind"])
    with pytest.raises(ProfilerError, match="limit of 20,000 columns"):
        read_users(save("a," * 30_000, "wide.csv"))
    monkeypatch.setattr(limits, "USER_CHARACTERS", 5)
    with pytest.raises(ProfilerError, match="user '0' has more than the limit"):
        read_users(path)


@pytest.mark.parametrize(
    ("name", "count", "targets"),
    [
        ("weibo_gender", 1376, ["gender"]),
        ("pan15_en", 152, ["gender", "age"]),
        ("pan_blogs", 1345, ["gender"]),
        ("thucnews", 39935, ["topic"]),
        ("waimai", 11980, ["sentiment"]),
        ("shopping", 62724, ["category", "sentiment"]),
    ],
)
def test_real_files_need_no_option(shared_data, name, count, targets):
    users = read_users(shared_data / "text" / f"{name}.csv")
    assert (len(users), list(users.labels)) == (count, targets)
    assert users.labels.notna().all(axis=None)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("ids", ["1234", "张王李赵", [f"{name}@x.cn" for name in "abcd"]])
@pytest.mark.parametrize("line", ["{0},{1},{2}\n", "{2},{0},{1}\n"])
def test_two_stray_quotes_swallow_nobody_whatever_the_ids(save, contents, encoding, ids, line):
    rows = list(zip(ids, "fmfm", ['"天气', "股票", '显示器27"', "小说"], strict=True))
    text = "".join(line.format(*row) for row in [("user_id", "gender", "text"), *rows])
    expected = {user: ([query], label) for user, label, query in rows}
    assert contents(refused_then_read(save(text, encoding=encoding))) == expected


def test_prose_with_commas_is_not_taken_for_rows(save):
    users = read_users(
        save('user_id,gender,text\n1,f,"hi\nok,thanks,bye"\n2,m,"早\n今天,天气,好"\n')
    )
    assert list(users.texts) == [["hi", "ok,thanks,bye"], ["早", "今天,天气,好"]]


def test_a_second_row_of_headings_is_no_user(save):
    assert read_users(save("user_id,gender,text\n用户ID,性别,内容\n1,f,a\n2,m,b\n")).ids == [
        "1",
        "2",
    ]


def test_a_row_of_totals_is_refused_but_a_user_may_be_called_sum(save):
    text = "user_id,age,text\nann,1,a\nbob,2,b\n"
    with pytest.raises(ProfilerError, match="row 4: 'Total' starts a row of totals"):
        read_users(save(text + "Total,3,\n"))
    assert read_users(save(text + "sum,2,hello\n")).ids == ["ann", "bob", "sum"]


def test_na_as_unknown_is_reported_even_if_it_costs_the_target(save, told):
    read_users(save("user_id,region,text\n1,NA,a\n2,EU,b\n"))
    assert "'NA' in 'region' is taken as unknown" in told.text


@pytest.mark.parametrize("limit", ["WORKBOOK_BYTES", "WORKBOOK_CELLS"])
def test_a_workbook_past_a_limit(tmp_path, monkeypatch, limit):
    write_table(pd.DataFrame({"user_id": ["1", "2"], "text": ["a", "b"]}), tmp_path / "a.xlsx")
    monkeypatch.setattr(f"profiler.limits.{limit}", 5)
    with pytest.raises(ProfilerError, match="more than the limit of 5 "):
        read_users(tmp_path / "a.xlsx")


def test_ids_in_a_parquet_index_with_no_name(tmp_path):
    frame = pd.DataFrame({"gender": ["f", "m"], "text": ["a", "b"]}, ["007", "008"])
    frame.to_parquet(tmp_path / "index.parquet")
    frame.assign(user_id=["x", "y"]).to_parquet(tmp_path / "both.parquet")
    assert read_users(tmp_path / "index.parquet").ids == ["007", "008"]
    both = read_users(tmp_path / "both.parquet")
    assert (both.ids, list(both.labels)) == (["x", "y"], ["gender"])


def test_a_zero_width_space_makes_no_new_class(save):
    users = read_users(save(HEADER + "1,f\u200b,a\n2,m,b\n3,f,c\n"))
    assert users.labels["gender"].tolist() == ["f", "m", "f"]


def test_two_stray_quotes_swallow_nobody_in_a_file_without_labels(save):
    users = refused_then_read(save('user_id,text\n用户1,"天气\n用户2,股票\n用户3,显示器27"\n'))
    assert list(users.texts) == [['"天气'], ["股票"], ['显示器27"']]


def test_two_stray_quotes_swallow_nobody_where_a_user_has_several_rows(save):
    users = refused_then_read(
        save('user_id,text\n用户1,"苹果\n用户1,香蕉\n用户2,显示器27"\n用户3,天气\n')
    )
    assert list(users.texts) == [['"苹果', "香蕉"], ['显示器27"'], ["天气"]]
