import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from profiler.profiling.vocabulary import places
from profiler.text import NGrams, Style, Tokenizer, WordVectors
from profiler.text.masking import mask, mask_users

PRIVATE = {
    "<phone>": "19900001234|199 0000 1234|199-0000-1234|199.0000.1234|199 - 0000 - 1234|"
    "1990 0001 234|1 9 9 0 0 0 0 1 2 3 4|+8619900001234|+86 199 0000 1234|(+86)19900001234|"
    "0086-19900001234|86 19900001234|１９９００００１２３４|＋８６　１９９－００００－１２３４|"
    "199—0000—1234|010-55501234|01055501234|(010) 5550 1234|（0571）5550123|0571 5550 1234|"
    "+86 10 5550 1234|86-571-55501234|400-555-0123|4005550123|0912-345-678|02-2555-0123|"
    "+852 5550 1234|(212) 555-0123|212-555-0123|+1 (212) 555-0123|+44 20 7946 0123",
    "<id>": "110101199003071234|11010119900307123X|11010119900307123x|110101 19900307 123X|"
    "110101-1990-03-07-1234|1101 0119 9003 0712 3X|１１０１０１１９９００３０７１２３Ｘ|"
    "110101900307123|078-05-1120",
    "<card>": "6222020000123456|6222020000123456789|6222 0200 0012 3456|6222 0200 0012 3456 789|"
    "4111-1111-1111-1111|3782 822463 10005|６２２２　０２００　００１２　３４５６",
    "<email>": "li.lei+shop@mail.example.com.cn|LiLei@Example.ORG|19900001234@example.com|"
    "ｌｉ＠ｅｘａｍｐｌｅ．ｃｏｍ|li_lei @ example.com|li@example。com|rené@example.fr",
}


@pytest.mark.parametrize(
    ("token", "written"), [(token, one) for token, all in PRIVATE.items() for one in all.split("|")]
)
def test_each_way_of_writing_one_becomes_the_token_of_its_kind(token, written):
    for around in ("{}", "请联系{}谢谢", "see {}, thanks", "a\t{}\t2024", "2024年 {} 100元"):
        if around.endswith("元") and (token == "<card>" or written.startswith(("+1", "+4", "+85"))):
            continue  # These have no fixed length, so the 100 may be their end.
        assert mask(around.format(written)) == around.format(token)


@pytest.mark.parametrize(
    "text",
    [
        "12306",
        "10086 95588",
        "2024年3月1日",
        "20240301",
        "2024-03-01 12:30:45",
        "2019-2020",
        "1990.1.1-1990.2",
        "2018 2019 2020 2021",
        "1999 2999 3999 4999",
        "1399 1599 199",
        "400 600 1000",
        "15000-200000元",
        "1,234,567.89",
        "12000000元",
        "4000000000",
        "rtx 4060 4070 4080 4090",
        "i7-12700k 3200mhz",
        "SM-G9980",
        "iphone 6999 7999",
        "电话 2000-3000",
        "192.168.100.200",
        "9787020002207",
        "1920x1080",
        "thanks @john.doe",
        "回复@小明:好",
        "5@3.50",
    ],
)
def test_years_prices_and_model_numbers_stay(text):
    assert mask(text) == text


def test_several_in_one_text_and_one_without_an_area_code():
    text = "vx19900001234 19955556789/a@example.com，电话：55501234"
    assert mask(text) == "vx<phone> <phone>/<email>，电话：<phone>"


def test_a_number_does_not_run_on_into_the_next_text_or_user():
    users = ["199\t0000\t1234", "199", "00001234", "", "19900001234"]
    assert mask_users(users) == [*users[:-1], "<phone>"]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*" -+@x好\t\ud800", "199", "0000", "1234", "010", "a.com"])))
def test_masking_again_changes_nothing(pieces):
    once = mask("".join(pieces))
    assert mask(once) == once


@pytest.mark.parametrize("options", [{}, {"engine": "jieba", "normalise": False, "pos": "n"}])
def test_the_token_is_one_word(options):
    tokens = Tokenizer(**options).fit_transform(["199 0000 1234数学", "li@example.com"])
    assert list(tokens) == [[["<phone>", "数学"]], [["<email>"]]]


@pytest.mark.parametrize("view", [Style(), NGrams("char", 6), WordVectors(dimensions=4)])
def test_a_view_on_its_own_does_not_see_the_number(view):
    one, other = (
        view.fit([f"快递 {number}"] * 5 + ["你好"]).form_.transform([f"电话{number}"])
        for number in ("19900001234", "+86 139-5555-6789")
    )
    assert abs(one).sum() > 0
    assert np.all(abs(one - other).sum() == 0)


def test_an_explanation_points_at_the_number_as_it_was_typed():
    text = "㎏電話 199 0000 1234快遞"
    found = {word: text[a:b] for word, a, b in places(Tokenizer().fit([]).form_, text)}
    assert found == {"kg": "㎏", "电话": "電話", "<phone>": "199 0000 1234", "快递": "快遞"}
