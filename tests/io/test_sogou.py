import csv
import io

import pytest

from profiler.errors import ProfilerError
from profiler.io import convert, read_users, stream_users

TRAIN = "A1\t1\t2\t0\t高一数学\t王者荣耀\nB2\t4\t1\t3\t股票行情\nC3\t0\t1\t4\t天气\t地图\t翻译\n"
USERS = {
    "A1": (["高一数学", "王者荣耀"], "1", "2", None),
    "B2": (["股票行情"], "4", "1", "3"),
    "C3": (["天气", "地图", "翻译"], None, "1", "4"),
}
ROWS = [line.split("\t", 4) for line in TRAIN.splitlines()]
COPY = "".join("###__###".join(row) + "\n" for row in ROWS)


def resaved(text, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(line.split("\t") for line in text.splitlines())
    return out.getvalue()


FORMS = {
    "commas": resaved(TRAIN),
    "semicolons": resaved(TRAIN, delimiter=";"),
    "all quoted": resaved(TRAIN, delimiter="\t", quoting=csv.QUOTE_ALL),
    "codes as floats": TRAIN.replace("\t1\t", "\t1.0\t"),
    "empty for unknown": TRAIN.replace("\t0\t", "\t\t"),
    "one-word title": "搜狗用户数据\nExported\t2024-03-01\n" + TRAIN,
    "chinese header": "用户ID\t年龄\t性别\t学历\t搜索词\n" + TRAIN,
    "original": TRAIN,
    "crlf": TRAIN.replace("\n", "\r\n"),
    "cr": TRAIN.replace("\n", "\r"),
    "no last line end": TRAIN.rstrip(),
    "blank lines and trailing tabs": "\n" + TRAIN.replace("\n", "\t\t\n\n"),
    "title": "Queries of March\n\n" + TRAIN,
    "copy": COPY,
    "copy with a header": "ID###__###age###__###Gender###__###Education###__###QueryList\n" + COPY,
    "header": "ID\tage\tGender\tEducation\tQueryList\n" + TRAIN,
    "tutorial": "ID,age,Gender,Education,QueryList\n" + "".join(",".join(r) + "\n" for r in ROWS),
}


@pytest.mark.parametrize("encoding", ["gb18030", "utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("form", FORMS)
def test_every_copy_reads_alike(save, contents, form, encoding):
    users = read_users(save(FORMS[form], "data", encoding))
    assert contents(users) == USERS
    assert list(users.labels) == ["age", "gender", "education"]
    assert users.layout == "sogou"


@pytest.mark.parametrize("name", ["users.TEST", "users.txt"])
@pytest.mark.parametrize("separator", ["\t", "###__###"])
def test_a_test_file_gives_every_user(save, contents, name, separator):
    text = f"A1{separator}1\t2\t3\t天气\nB2{separator}股票\nC3\n"
    assert contents(read_users(save(text, name, "gb18030"))) == {
        "A1": (["1", "2", "3", "天气"],),
        "B2": (["股票"],),
        "C3": ([],),
    }


def test_a_lone_quote_swallows_nobody(save):
    users = read_users(save('A1\t1\t1\t1\t"天气\nB2\t2\t2\t2\t股票"\t"地图"\n'))
    assert list(users.texts) == [['"天气'], ['股票"', '"地图"']]


def test_a_first_id_without_digits_is_no_header(save):
    assert read_users(save("ann\t1\t1\t1\t小说\n" + TRAIN)).ids == ["ann", *USERS]


def test_a_file_of_one_line(save, contents):
    path = save("A1\t1\t2\t3\t朱镕基", encoding="gb18030")
    assert contents(read_users(path)) == {"A1": (["朱镕基"], "1", "2", "3")}


def test_users_with_no_label_are_counted_and_passed(save):
    path = save(TRAIN + "D4\t0\t0\t0\t小说\n")
    users = read_users(path)
    assert users.ids == list(USERS)
    assert (users.reading.users, users.reading.text_without_label) == (4, 1)
    assert read_users(path, keep_unlabelled=True).ids == [*USERS, "D4"]


def test_a_user_on_several_lines_comes_once(save, contents):
    path = save("用户9\t0\t0\t0\t小说\n" + TRAIN + "用户9\t2\t1\t0\t电影\n", encoding="gb18030")
    assert contents(read_users(path)) == {"用户9": (["小说", "电影"], "2", "1", None), **USERS}
    assert [batch.ids for batch in stream_users(path)] == [["用户9", *USERS]]


def test_a_broken_line_is_named(save):
    with pytest.raises(ProfilerError, match="row 4: expected an id and then codes"):
        read_users(save(TRAIN + "D4\t小说\t电影\t音乐\t新闻\n"))


def test_zero_is_unknown_in_a_labels_file_for_sogou_data(save, contents):
    labels = save("ID,age,Gender\nA1,0,1\nB2,3,2\n", "labels.csv")
    users = read_users(save("A1\t天气\t地图\nB2\t股票\n", "a.TEST"), labels=labels)
    assert contents(users) == {"A1": (["天气", "地图"], None, "1"), "B2": (["股票"], "3", "2")}


@pytest.mark.parametrize("row_per_text", [False, True])
@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "parquet", "xlsx"])
def test_six_real_users_convert_with_every_query(
    shared_data, tmp_path, contents, suffix, row_per_text
):
    original = shared_data / "sogou" / "six_users.TRAIN"
    lines = [line.split("\t") for line in original.read_bytes().decode("gb18030").split("\n")[:6]]
    convert(original, tmp_path / f"six.{suffix}", row_per_text=row_per_text)
    assert contents(read_users(tmp_path / f"six.{suffix}")) == {
        line[0]: (line[4:], *(code if code != "0" else None for code in line[1:4]))
        for line in lines
    }


TEST = 'A1\t天气,地图\t"股票\nB2\t小说\nC3\t电影\t音乐\t新闻\n'


@pytest.mark.parametrize(
    "text", ["Export\n" + TEST, resaved(TEST), resaved(TEST, delimiter="\t", quoting=csv.QUOTE_ALL)]
)
def test_copies_of_a_test_file_read_alike(save, contents, text):
    assert contents(read_users(save(text, "b.TEST"))) == contents(read_users(save(TEST, "a.TEST")))


def test_a_first_user_who_wrote_nothing_is_no_title(save):
    assert read_users(save("D4\n" + TEST, "a.TEST")).ids == ["D4", "A1", "B2", "C3"]


@pytest.mark.parametrize("text", [TRAIN, TEST])
@pytest.mark.parametrize("totals", ["Total\t5\t4\t7\n", "合计\t300\n"])
def test_a_row_of_totals_is_no_user(save, text, totals):
    with pytest.raises(ProfilerError, match=r"row 4: .* row of totals"):
        read_users(save(text + totals, "a.TEST"))


def test_zero_stays_a_class_in_a_table_of_small_codes(save):
    users = read_users(save("u1,0,1,2,天气\nu2,1,0,0,股票\nu3,1,1,0,小说\n"))
    assert (users.layout, users.labels["column_2"].tolist()) == ("table", ["0", "1", "1"])


def test_a_footer_is_no_user_but_a_last_user_may_be_silent(save):
    users = "A1\t高一数学\t王者荣耀\nB2\t股票行情\n"
    assert read_users(save(users + "C3\n", "a.TEST")).ids == ["A1", "B2", "C3"]
    with pytest.raises(ProfilerError, match="row 3: 'END' is unlike"):
        read_users(save(users + "END\n", "a.TEST"))


def test_a_spreadsheets_quotes_are_not_the_users(save, contents):
    queries = ['显示器27"', "北京,天气", '"原文"']
    rows = [["A1", 1, 2, 3, *queries], *([f"B{n}", 2, 1, 4, "股票", "", ""] for n in range(3))]
    out = io.StringIO()
    csv.writer(out, delimiter="\t").writerows(rows)
    saved = out.getvalue().replace("北京,天气", '"北京,天气"')
    assert contents(read_users(save(saved, "a.TRAIN")))["A1"][0] == queries


def test_a_last_user_with_neither_labels_nor_queries_is_no_footer(save):
    users = "".join(f"u{n}\t1\t2\t3\t高一数学\t股票行情\n" for n in range(5))
    assert read_users(save(users + "u9\t\t\t\t\n", "a.TRAIN")).ids == [f"u{n}" for n in range(5)]
