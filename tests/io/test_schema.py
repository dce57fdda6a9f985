"""Which column is what. A reading is right, or it is refused with options that make it right."""

import json
import shlex

import pandas as pd
import pytest
from click.testing import CliRunner

from profiler import ProfilerError, get_task
from profiler.cli.main import cli
from profiler.errors import AmbiguousError
from profiler.io import find_ids, read_table, read_users, stream_users

THINGS = ["口红", "篮球", "面膜", "显卡", "裙子", "轮胎", "香水"]


def sentence(n):
    return f"今天看了{THINGS[n % 7]}{n}号，感觉还不错"


def table(header, row, rows=60, delimiter=","):
    lines = [header.split(",")] * bool(header) + [row(n) for n in range(rows)]
    return "".join(delimiter.join(map(str, line)) + "\n" for line in lines)


def tabbed(row, rows=60):
    return table("", row, rows, "\t")


def roles(users):
    return users.schema.id, users.schema.texts, list(users.labels), len(users)


def run(*arguments):
    return CliRunner().invoke(cli, [*map(str, arguments)], catch_exceptions=False)


READ = {
    "label, text": (
        tabbed(lambda n: ["体育" if n % 2 else "财经", sentence(n)]),
        (None, ["column_2"], ["column_1"], 60),
    ),
    "sorted by label, past the sample": (
        tabbed(lambda n: [f"{'甲乙丙'[n // 1200]}类", sentence(n)], 3600),
        (None, ["column_2"], ["column_1"], 3600),
    ),
    "English label, text": (
        tabbed(lambda n: [["ham", "spam"][n % 2], f"call me at {n} today, please"]),
        (None, ["column_2"], ["column_1"], 60),
    ),
    "short text, label": (
        tabbed(lambda n: [f"{THINGS[n % 7]}{THINGS[n // 7 % 7]}", n % 3], 49),
        (None, ["column_1"], ["column_2"], 49),
    ),
    "two labels": (
        table("类目,好评,评价", lambda n: [THINGS[n % 3], n % 2, sentence(n)]),
        (None, ["评价"], ["类目", "好评"], 60),
    ),
    "a log with no header": (
        tabbed(lambda n: [f"u{n // 3}", sentence(n)]),
        ("column_1", ["column_2"], [], 20),
    ),
    "a first user with a thousand rows": (
        tabbed(lambda n: [max(n - 1100, 0) // 2, sentence(n)], 1300),
        ("column_1", ["column_2"], [], 100),
    ),
    "hashes and a label": (
        tabbed(lambda n: [f"{n * 7919:032x}", "fm"[n % 2], sentence(n)]),
        ("column_1", ["column_3"], ["column_2"], 60),
    ),
    "time, id, query, rank, URL": (
        tabbed(lambda n: [f"00:00:{n:02}", f"0{n // 3}77", THINGS[n % 7], f"{n} 1", f"a.cn/{n}"]),
        ("column_2", ["column_3"], [], 20),
    ),
    "a Unix time before the id": (
        tabbed(lambda n: [1709227800 + n, f"u{n // 3}", sentence(n)]),
        ("column_2", ["column_3"], [], 20),
    ),
    "a row counter beside an account": (
        table("id,openid,text", lambda n: [n + 1, f"o{n // 3}x", sentence(n)]),
        ("openid", ["text"], [], 20),
    ),
    "a row counter beside a reader": (
        table("id,reader_id,text", lambda n: [n + 1, f"r{n}", sentence(n)]),
        ("reader_id", ["text"], [], 60),
    ),
    "a saved index beside codes": (
        table(",who,text", lambda n: [n, f"w{n // 3}", sentence(n)]),
        ("who", ["text"], [], 20),
    ),
    "mentions": (
        table("id,正文,@用户", lambda n: [f"49{n}", sentence(n), "某店" * (n % 9 == 0)]),
        ("id", ["正文"], [], 60),
    ),
    "a crawler's keyword": (
        table(
            "用户id,用户昵称,关键词,微博正文",
            lambda n: [n // 2, f"昵{n // 2}", "口红", sentence(n)],
        ),
        ("用户id", ["微博正文"], [], 30),
    ),
    "a URL under a heading of text": (
        table("uid,content,said", lambda n: [n, f"https://a.cn/{n}", sentence(n)]),
        ("uid", ["said"], [], 60),
    ),
    "a chat, where user is the text": (
        table("user,label", lambda n: [sentence(n), n % 2]),
        (None, ["user"], ["label"], 60),
    ),
    "an action that spells a heading": (
        table("", lambda n: [f"u{n // 3}", ["comment", "like"][n % 2], sentence(n)]),
        ("column_1", ["column_3"], [], 20),
    ),
    "a text a line": (tabbed(lambda n: [THINGS[n]], 7), (None, ["column_1"], [], 7)),
    "one column": (table("留言", lambda n: [sentence(n)]), (None, ["留言"], [], 60)),
    "a saved index beside names": (
        table(",name,text", lambda n: [n, f"{'abcdefgh'[n % 8]}{'ijklmnop'[n // 8]}", sentence(n)]),
        ("name", ["text"], [], 60),
    ),
    "empty ids first": (
        table("user_id,text", lambda n: [f"u{n // 2}" * (n >= 1100), sentence(n)], 3000),
        ("user_id", ["text"], [], 950),
    ),
    "pandas' numbered header": (
        table("0,1,2", lambda n: [f"u{n // 3}", "fm"[n // 3 % 2], sentence(n)]),
        ("0", ["2"], ["1"], 20),
    ),
    "a short first text": ("5,好\n" + table("", lambda n: [n + 6, sentence(n)]), None),
}


@pytest.mark.parametrize("case", READ)
def test_a_guess_fits_the_values(save, case):
    text, expected = READ[case]
    users = read_users(
        save(text, "data.test.txt" if "label" in case else "data.txt"), keep_unlabelled=True
    )
    assert roles(users) == (expected or ("column_1", ["column_2"], [], 61))


#: Each with the number of users that each suggested command finds, in their order.
DOUBTFUL = {
    "a counter beside unnamed codes": (
        table("id,acct,text", lambda n: [n + 1, f"a{n // 3:04}", sentence(n)]),
        [20, 60, 60],
    ),
    "a counter beside a nickname": (
        table("序号,昵称,text", lambda n: [n + 1, THINGS[n % 7], sentence(n)]),
        [7, 60, 60],
    ),
    "users or classes": (tabbed(lambda n: [n // 3, sentence(n)]), [20, 60]),
    "users or authors": (table("author,text", lambda n: ["ab"[n % 2], sentence(n)]), [2, 60]),
    "a mostly empty id": (
        table("user_id,text", lambda n: [f"u{n}" * (n % 10 == 0), sentence(n)]),
        [6, 60],
    ),
    "a product's id": (
        table("product_id,text", lambda n: [f"p{n // 2}", sentence(n)], 120),
        [60, 120],
    ),
    "two ids": (
        table("customer_id,device_id,text", lambda n: [f"c{n // 6}", f"d{n // 3}", sentence(n)]),
        [10, 20],
    ),
    "full names as ids": (
        table("user_id,text", lambda n: [f"Ann Van {'abcdef'[n // 10]}x", sentence(n)]),
        [6, 60],
    ),
    "a shop's account over its users": (
        table("account_id,user,text", lambda n: [f"gh_{n % 2}", f"o{n // 3}", sentence(n)]),
        [2, 20],
    ),
    "a counter beside numbers": (
        tabbed(lambda n: [n + 1, 100 + n % 20, sentence(n)]),
        [20, 60, 60],
    ),
    "users or coded classes": (tabbed(lambda n: [100 + n % 15, sentence(n)], 450), [15, 450]),
    "a kind of content": (
        table("uid,content,body", lambda n: [n, ["text", "image"][n % 2], sentence(n)]),
        [60] * 3,
    ),
    "two texts": (table("uid,title,body", lambda n: [n, sentence(n), sentence(-n)]), [60] * 3),
    "a header or a row": ("张三,口红价格\n李四,篮球新闻\n王五,股票行情\n", [2, 2, 2, 2, 3]),
    "stray quotes": ('user_id,text\nann,"red lip\nbo8,nba\ncy,screen 27"\ndi,masks\n', [4, 2]),
}


def users_of_each_suggestion(*arguments):
    result = run(*arguments)
    if result.exit_code == 0:
        return [json.loads(result.stdout)["users"]]
    commands = [line for line in result.stderr.splitlines() if line.startswith("  profiler ")]
    assert (result.exit_code, bool(commands)) == (2, True), result.stderr
    return [n for line in commands for n in users_of_each_suggestion(*shlex.split(line)[1:])]


@pytest.mark.parametrize("case", DOUBTFUL)
def test_each_suggested_command_gives_its_reading(save, case):
    text, expected = DOUBTFUL[case]
    path = save(text, "my data's.csv")
    assert users_of_each_suggestion("inspect", path, "--json") == expected


def test_a_file_a_user(save, contents):
    for user in (9001, 9002):
        rows = "".join(f"{user}00{n},{sentence(n)}\n" for n in range(3))
        folder = save(f"id,正文\n{rows}", f"a/{user}.csv")
    assert users_of_each_suggestion("inspect", folder.parent, "--json") == [2, 6]
    for name in ("ann", "bo"):
        folder = save(f"{sentence(1)}\n{sentence(2)}\n", f"b/{name}/posts.txt").parent.parent
    labels = save("user_id,gender\nann,f\nbo,m\n", "labels.csv")
    with pytest.raises(AmbiguousError, match="--id-from-file"):
        read_users(folder, labels=labels)
    assert contents(read_users(folder, labels=labels, id_from_file=True)) == {
        "ann": ([sentence(1), sentence(2)], "f"),
        "bo": ([sentence(1), sentence(2)], "m"),
    }


def test_row_numbers_never_meet_another_file_s_ids(save):
    files = [save("text\n口红\n面膜\n", "a.csv"), save("user_id,text\n1,篮球\n2,股票\n", "b.csv")]
    assert users_of_each_suggestion("inspect", *files, "--json") == [4, 2]


@pytest.mark.parametrize("delimiter", ["\x01", "\t", ","])
def test_parts_without_a_header_keep_their_first_rows(save, delimiter):
    names = ["ann", "bo", "cy", "di", "ed", "flo"]
    for part in range(3):
        rows = [f"{name}{delimiter}{THINGS[part]}{name}\n" for name in names[2 * part :][:2]]
        folder = save("".join(rows), f"log/part-0000{part}").parent
    assert read_users(folder).ids == names


def test_files_that_each_count_their_rows_from_one(save):
    files = [save(table("id,text", lambda n: [n + 1, sentence(n)], 5), name) for name in "ab"]
    assert users_of_each_suggestion("inspect", *files, "--json") == [10, 5]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["li.ming", "li.hua", "a@x.org.txt"], ["a@x.org", "li.hua", "li.ming"]),
        (["9001/posts.txt", "9001/notes.txt", "9002/posts.txt"], ["9001", "9002"]),
        (["day1/ann.txt", "day1/bo.txt", "day2/ann.txt"], ["ann", "bo"]),
    ],
)
def test_ids_from_the_names_of_files_or_folders(save, tmp_path, names, expected):
    for name in names:
        save(sentence(1), name)
    assert read_users(tmp_path, id_from_file=True).ids == expected


def test_a_file_without_a_header_in_another_order(save):
    first = save(table("uid,city,gender,text", lambda n: [n, "甲乙"[n % 2], "fm"[n % 2], "好"]))
    later = save(table("", lambda n: [n + 100, "fm"[n % 2], "甲乙"[n % 2], "好"]), "later.csv")
    with pytest.raises(ProfilerError, match=r"has 'gender' where .* has 'city'"):
        read_users([first, later])


def test_only_the_first_part_has_the_header(save):
    first = save("text,who\n" + table("", lambda n: [sentence(n), f"w{n}"], 3), "a.csv")
    second = save(table("", lambda n: [sentence(n), f"w{n + 3}"], 3), "b.csv")
    assert read_users([second, first]).ids == ["w3", "w4", "w5", "w0", "w1", "w2"]


def test_partition_folders_are_columns(save):
    for day in (1, 2):
        rows = table("uid,text", lambda n, day=day: [n + 10 * day, sentence(n)], 4)
        folder = save(rows, f"log/dt=2024-03-0{day}/hour={day}/part").parents[2]
    users = read_users(folder, since="2024-03-02", features=["hour"])
    assert (users.ids, set(users.features["hour"])) == (["20", "21", "22", "23"], {"2"})
    assert list(read_users(folder).labels) == []
    assert list(read_table(folder).frame) == ["uid", "text", "dt", "hour"]


def test_the_time_column_must_date_a_row(save):
    rows = table("uid,time,date,text", lambda n: [n, "08:00", f"2024-03-0{n + 1}", "好"], 4)
    assert read_users(save(rows), since="2024-03-04").ids == ["3"]
    with pytest.raises(ProfilerError, match="the day in 'date' and the time in 'time'"):
        read_users(save(rows), since="2024-03-04 09:00")
    rows = table("uid,event_ts,text", lambda n: [n, f"2024-03-01 0{n}:30", "好"], 4)
    assert read_users(save(rows, "dt=2024-03-01/a"), until="2024-03-01 01:00").ids == ["0"]
    with pytest.raises(ProfilerError, match="need a time column"):
        read_users(save("uid,birthday,text\n1,1990-01-01,好\n"), since="1980-01-01")
    rows = table("uid,made,seen,text", lambda n: [n, "1990-01-01", f"2024-03-0{n + 1}", "好"], 4)
    assert users_of_each_suggestion("inspect", save(rows), "--json", "--until", "2024-03-01") == [
        4,
        1,
    ]


@pytest.mark.parametrize(
    ("heading", "value"),
    [
        ("invited_by", lambda n: f"p{n % 5}@example.invalid"),
        ("page", lambda n: f"https://example.invalid/{n % 5}"),
        ("contact", lambda n: f"1380013800{n % 5}"),
        ("sent_by", lambda n: f"张三 <z{n % 5}@example.invalid>"),
        ("bank", lambda n: f"622202123456789{n % 5}"),
        ("manager", lambda n: f"{['Ann', 'Bo', 'Cy', 'Di'][n % 4]} Doe"),
        ("nickname", lambda n: THINGS[n % 5]),
        ("经手", lambda n: f"{'王李张刘陈'[n % 5]}某"),
        ("note", lambda n: THINGS[n % 2] * (n < 3)),
        ("motto", lambda n: f"第{n % 45}句"),
        ("点赞数", lambda n: n % 5),
    ],
)
def test_a_column_is_a_target_unasked_only_if_it_looks_like_one(save, heading, value):
    path = save(table(f"uid,group,{heading},text", lambda n: [n, n % 2, value(n), sentence(n)]))
    users = read_users(path)
    assert (list(users.labels), list(users.reading.ignored)) == (["group"], [heading])
    assert list(read_users(path, targets=[heading]).labels) == [heading]


@pytest.mark.parametrize("stray", ["13812345678", "王某 138 1234 5678", "a@example.invalid"])
def test_a_private_number_among_the_labels_is_unknown(save, stray):
    rows = table("uid,gender,text", lambda n: [n, stray if n == 0 else "fm"[n % 2], sentence(n)])
    assert read_users(save(rows)).labels["gender"].value_counts().to_dict() == {"m": 30, "f": 29}


def test_classes_that_start_like_surnames_are_still_classes(save):
    levels, cities = ["黄金", "白金", "白银", "金卡"], ["金华", "黄山", "周口", "郑州", "苏州"]
    rows = table("uid,会员,城市,text", lambda n: [n, levels[n % 4], cities[n % 5], sentence(n)])
    assert list(read_users(save(rows)).labels) == ["会员", "城市"]


def test_a_few_labels_among_many_users_are_still_a_target(save):
    path = save(table("uid,vip,text", lambda n: [n, "yn"[n % 2] * (n < 30), sentence(n)], 3000))
    users = read_users(path, sample_unlabelled=True)
    assert (len(users), len(users.unlabelled)) == (30, 2970)


def test_the_unlabelled_sample_is_bounded_and_keeps_users_whole(save, monkeypatch, small_blocks):
    monkeypatch.setattr("profiler.io.users.sampling.UNLABELLED_CHARACTERS", 3000)
    rows = table("uid,vip,text", lambda n: [n % 300, "yn"[n % 2] * (n < 20), sentence(n)], 900)
    others = read_users(save(rows), sample_unlabelled=True).unlabelled
    assert set(others.texts.counts()) == {3}
    assert 500 < sum(map(len, others.texts.joined)) <= 3000


def test_a_survey_export(save, contents):
    rows = "序号,1、性别,2、爱好,3、建议\n1,女,运动┋其他〖钓鱼〗,(空)\n"
    rows += "2,(跳过),运动,很好\n3,男,(空),还行\n"
    users = read_users(save(rows), text_columns=[4], targets=["2"], multi_label=["3"])
    assert contents(users) == {
        "1": ([], "女", ["运动", "其他"]),
        "2": (["很好"], None, ["运动"]),
        "3": (["还行"], "男", None),
    }


def test_several_fasttext_labels_are_tags(save):
    users = read_users(save("__label__a __label__b one two\n__label__a three four\n"))
    assert users.labels["label"].tolist() == [["a", "b"], ["a"]]


def test_a_side_column_that_varies_is_reported_in_any_row_order(save, told):
    rows = ["1,9,a", "1,12,b", "1,12,c", "2,7,d"]
    for order in (rows, rows[::-1]):
        (users,) = stream_users(save("\n".join(["uid,hour,text", *order])), features=["hour"])
        assert dict(zip(users.ids, users.features["hour"], strict=True)) == {"1": "12", "2": "7"}
    assert "1 users have several values of 'hour'" in told.text


@pytest.mark.parametrize(
    ("header", "row", "expected"),
    [
        ("用户id,fans,y", lambda n: [1242886303 + n * 7, n, n % 2], "用户id"),
        ("PassengerId,age,y", lambda n: [n + 892, n, n % 2], "PassengerId"),
        ("id,user_id,y", lambda n: [n, n // 2 * 3, n % 2], "user_id"),
        ("id,openid,y", lambda n: [n, f"ox{n // 10}", n % 2], "openid"),
        ("store_id,price,y", lambda n: [n % 5, n * 3, n % 2], "row"),
    ],
)
def test_a_plain_table_s_ids(save, header, row, expected):
    assert find_ids(read_table(save(table(header, row, 200))), taken=["y"]).name == expected


class TestAModelKeepsItsSchema:
    task = get_task("users")

    @staticmethod
    def row(n):
        return [f"u{n}", "fm"[n % 2], f"{THINGS[n % 2]}{n}", sentence(n // 2)]

    @pytest.fixture(scope="class")
    @classmethod
    def model(cls, tmp_path_factory):
        path = tmp_path_factory.mktemp("schema") / "log.csv"
        path.write_text(table("who,gender,item,text", cls.row), "utf-8")
        return cls.task.train(path, text_column="item")

    @pytest.mark.parametrize(
        ("header", "columns"),
        [
            ("text,Item,gender,WHO", [3, 2, 1, 0]),
            ("", [0, 1, 2, 3]),
            ("", [0, 2, 3]),
            ("uid,bought", [0, 2]),
        ],
    )
    def test_the_trained_columns_are_read(self, model, save, header, columns, told):
        path = save(table(header, lambda n: [self.row(n)[c] for c in columns]))
        tags = self.task.predict(model, path)
        assert tags["user_id"].tolist() == [f"u{n}" for n in range(60)]
        assert tags["gender"].tolist() == ["f", "m"] * 30
        assert "read 60 rows as 60 users" in told.text

    def test_evaluate_explain_and_audience_follow_it(self, model, save, tmp_path):
        model.save(file := tmp_path / "m")
        path = save(table("who,gender,item,text", self.row))
        assert self.task.evaluate(model, path)["scores"]["gender"]["accuracy"] == 1
        for command in (["explain", "--user", "u1"], ["audience"]):
            assert "(id: who; text: item;" in run(*command, file, path).stderr

    @pytest.mark.parametrize("header", ["", "uid,city,sex_of_user,item"])
    def test_evaluate_knows_a_target_by_its_classes(self, model, save, header):
        rows = table(header, lambda n: [f"u{n}", "甲乙"[n // 30], *self.row(n)[1:3]])
        assert self.task.evaluate(model, save(rows))["scores"]["gender"]["accuracy"] == 1

    def test_a_column_that_was_passed_over_does_not_stand_in(self, model, save):
        with pytest.raises(AmbiguousError, match=r"lacks the text column .*'item'"):
            self.task.predict(model, save(table("who,text", lambda n: [f"u{n}", sentence(n)])))

    def test_words_that_are_not_its_classes_may_be_users(self, model, save):
        assert (
            len(self.task.predict(model, save(tabbed(lambda n: ["fm"[n % 2], sentence(n)])))) == 60
        )
        with pytest.raises(AmbiguousError, match="--no-id"):
            self.task.predict(model, save(tabbed(lambda n: [["ann", "bo"][n % 2], sentence(n)])))

    def test_a_recipe_cannot_name_another_column(self, save):
        recipe = 'views.t = {kind = "style", column = "bio"}\n'
        recipe += 'members.m = {kind = "linear", views = ["t"]}'
        with pytest.raises(ProfilerError, match="'bio', which is not there"):
            self.task.train(
                save(table("uid,gender,item,text", self.row)), recipe=save(recipe, "r.toml")
            )

    def test_unlabelled_users_need_only_a_text(self, save, told):
        rows = table(
            "uid,gender,city,day,text", lambda n: [n, n % 2, n % 3, "2024-03-01", sentence(n)]
        )
        more = save(tabbed(lambda n: [sentence(n + 100)]), "more.txt")
        self.task.train(save(rows), feature="city", since="2024-01-01", unlabelled=more)
        assert "Learning from 60 unlabelled users" in told.text


def test_an_unused_parquet_column_of_any_type_is_no_rival(tmp_path):
    frame = pd.DataFrame({"uid": range(60), "said": map(sentence, range(60))})
    odd = {
        "blob": [bytes([255, n]) for n in range(60)],
        "vector": [[n / 7, 1.5] for n in range(60)],
    }
    frame.assign(**odd, record=[{"a": n, "b": "x y z"} for n in range(60)]).to_parquet(
        tmp_path / "a"
    )
    assert roles(read_users(tmp_path / "a")) == ("uid", ["said"], [], 60)
