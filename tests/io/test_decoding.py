import pytest

from profiler import limits
from profiler.errors import ProfilerError
from profiler.io import read_table, read_users
from profiler.io.decoding import read_lines

CHINESE = "今天天气很好，我们一起去学校看电影"


def log(*texts):
    return "user_id,text\n" + "".join(f"{n},{text}\n" for n, text in enumerate(texts))


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *((name, CHINESE) for name in ["utf-8", "utf-8-sig", "gb18030", "utf-16", "utf-16-le"]),
        ("utf-16-be", CHINESE),
        ("big5", "今天天氣很好，我們一起去學校看電影"),
        ("cp932", "お楽しみメニューのチキンカレー①"),
    ],
)
def test_encodings_are_found(save, encoding, text):
    assert read_users(save(log(text, "ok"), encoding=encoding)).texts == [[text], ["ok"]]


def test_tables_may_be_cp1252(save):
    path = save("id,name\n1,José Müller\n2,Renée\n", encoding="cp1252")
    assert read_table(path).frame["name"].tolist() == ["José Müller", "Renée"]


@pytest.mark.parametrize("rare", ["镕", "😀"])
def test_a_rare_character_on_the_last_line(save, rare):
    path = save(log(*[CHINESE] * 3000, rare), encoding="gb18030")
    assert read_users(path).texts[-1] == [rare]


@pytest.mark.parametrize("encoding", ["gb18030", "utf-8"])
def test_chinese_after_megabytes_of_ascii(save, encoding):
    users = read_users(save(log(*["plain words " * 100] * 4000, CHINESE), encoding=encoding))
    assert (users.texts[-1], users.reading.encoding) == ([CHINESE], encoding)


@pytest.mark.parametrize("encoding", ["gb18030", "utf-8"])
def test_a_stray_byte_costs_one_character(save, told, encoding):
    data = log(CHINESE, "天气@预报", "股票").encode(encoding).replace(b"@", b"\xff")
    users = read_users(save(data))
    assert users.texts == [[CHINESE], ["天气\ufffd预报"], ["股票"]]
    assert users.reading.invalid_characters == 1
    assert told.text.count("1 invalid characters") == 1


def test_half_a_character_does_not_take_the_tab_or_the_next_user(save):
    data = f"A1\t{CHINESE * 99}@\t天气@\nB2\t股票\n".encode("gb18030").replace(b"@", b"\xb0")
    assert read_users(save(data)).texts == [[CHINESE * 99 + "\ufffd", "天气\ufffd"], ["股票"]]


@pytest.mark.parametrize("encoding", ["gb18030", "utf-8", "utf-16-le"])
def test_zero_bytes_long_before_the_first_chinese(save, encoding):
    path = save(log("\0".join("abcdefg"), *["plain"] * 400, CHINESE), encoding=encoding)
    assert read_lines(path)[-1] == f"401,{CHINESE}"


def test_a_replacement_character_in_the_data_is_no_damage(save):
    assert read_users(save(log("\ufffd" * 50))).reading.invalid_characters == 0


@pytest.mark.parametrize("text", ["un café à côté", "Müller Köln", "it’s “good” – £20"])
def test_users_text_may_be_cp1252(save, text):
    assert read_users(save(log(text, "ok"), encoding="cp1252")).texts == [[text], ["ok"]]


@pytest.mark.parametrize(
    ("encoding", "text"), [("cp1251", "привет, как дела"), ("gb18030", "天气@")]
)
def test_a_wrong_guess_is_refused_and_the_option_settles_it(save, encoding, text):
    data = log(text).encode(encoding).replace(b"@", b"\xb0") + b"1,ok\n"
    with pytest.raises(ProfilerError, match="--encoding"):
        read_users(save(data))
    assert read_users(save(data), encoding=encoding).texts[0] == [text.replace("@", "\ufffd")]


def test_damaged_utf8_is_never_garbled(save):
    path = save(log(CHINESE, "天气@", CHINESE[1:]).encode().replace(b"@", "预".encode()[:2]))
    assert read_users(path).texts == [[CHINESE], ["天气\ufffd"], [CHINESE[1:]]]


@pytest.mark.parametrize("encoding", ["utf-8", "klingon", "hex", "utf-16"])
def test_a_wrong_option_is_refused(save, encoding):
    with pytest.raises(ProfilerError, match="--encoding"):
        read_users(save(log(CHINESE), encoding="gb18030"), encoding=encoding)


def test_gbk_is_read_as_its_superset(save):
    assert read_users(save(log("😀"), encoding="gb18030"), encoding="GBK").texts == [["😀"]]


def test_characters_cut_by_a_block_boundary(save, small_blocks):
    texts = [CHINESE[: n % 17 + 1] for n in range(200)]
    assert read_users(save(log(*texts), encoding="gb18030")).texts.joined == texts


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_a_dictionary_with_a_bom(save, encoding):
    path = save("王者荣耀 10 n\r\n\r\n  高一 \r\n", "words.txt", encoding)
    assert read_lines(path) == ["王者荣耀 10 n", "高一"]


@pytest.mark.parametrize("start", ["user_id,text\n1,", 'user_id,text\n1,"', "A1\t1\t1\t1\t"])
def test_a_row_past_the_limit(save, monkeypatch, small_blocks, start):
    monkeypatch.setattr(limits, "ROW_CHARACTERS", 1000)
    with pytest.raises(ProfilerError, match="limit of 1,000"):
        read_users(save(start + "x" * 100_000))


def test_a_cut_character_early_in_utf8_costs_only_itself(tmp_path, caplog):
    rows = [f"{n},第{n}个查询词".encode() for n in range(30)]
    rows[1] = rows[1][:-1]
    (tmp_path / "cut.txt").write_bytes(b"\n".join(rows))
    assert read_lines(tmp_path / "cut.txt")[:3] == [
        "0,第0个查询词",
        "1,第1个查询\ufffd",
        "2,第2个查询词",
    ]
    assert "1 invalid" in caplog.text
