import pytest
from selenium.webdriver.support.wait import WebDriverWait

MARKUP = "<img src=x onerror=alert(1)><i>口红</i>"


def find(browser, selector):
    return browser.find_elements("css selector", selector)


def texts(browser, selector):
    return [node.get_property("textContent") for node in find(browser, selector)]


def settle(browser):
    WebDriverWait(browser, 60, 0.05).until(lambda _: find(browser, "#submit:enabled"))


def press(browser, selector):
    settle(browser)
    find(browser, selector)[0].click()
    settle(browser)


def ask(browser, queries):
    box = find(browser, "#queries")[0]
    browser.execute_script("arguments[0].value = arguments[1]", box, "\n".join(queries))
    press(browser, "#submit")


@pytest.mark.parametrize("width", [380, 1200])
def test_the_page_shows_tags_and_evidence_in_both_languages(browser, client, width):
    queries = ["😀😀 連衣裙新款", "面膜推荐", "考研英语", MARKUP, "x" * 300]
    browser.show(str(client.base_url), width)
    ask(browser, queries)
    row = client.post("/predict", json={"texts": queries, "names": "en"}).json()
    assert texts(browser, ".tag") == [row["age"], "female", row["education"]]
    assert f"female{row['gender_confidence']:.0%}" in texts(browser, ".share")

    press(browser, ".card:nth-child(2)")
    assert texts(browser, "#claim") == ["Evidence for gender = female"]
    assert {"連衣裙", "面膜"} <= set(texts(browser, "#texts mark:not(.against)"))
    assert texts(browser, "#texts li") == queries
    assert not find(browser, "img, i")
    assert browser.execute_script("return document.documentElement.scrollWidth") <= width

    press(browser, "#language")
    assert texts(browser, ".card:nth-child(2) :is(.target, .tag)") == ["性别", "女"]
    assert texts(browser, "#submit") == ["预测标签"]


def test_the_page_asks_for_the_token_and_the_side_columns(browser, trusted):
    browser.show(str(trusted.base_url))
    settle(browser)
    assert texts(browser, "#problem") == ["Enter the server's token."]
    find(browser, "#token")[0].send_keys(trusted.headers["authorization"].split()[1])
    ask(browser, ["考研英语", "论文格式"])
    assert texts(browser, "#features label") == ["city"]
    find(browser, "#features input")[0].send_keys("杭州")
    press(browser, "#submit")
    shown = list(zip(texts(browser, ".target"), texts(browser, ".tag"), strict=True))
    assert {("gender", "f"), ("interests", "<i>games</i>"), ("interests", "study")} <= set(shown)
    assert float(dict(shown)["spend"]) < 160
    assert not find(browser, "i")

    ask(browser, [" "])
    assert set(texts(browser, ".tag")) == {"no tag"}


@pytest.mark.parametrize(("width", "form"), [(380, "csv"), (1200, "json"), (1200, "cells")])
def test_the_page_takes_events_and_shows_items_and_fields(browser, shop, joined, width, form):
    rows = shop.events[shop.events["user_id"] == "u0"]
    pasted = {
        "csv": rows.assign(title='a "b", c').to_csv(index=False),
        "json": rows.to_json(orient="records", lines=True),
        "cells": rows[["item", "type", "amount", "time"]].to_csv(
            index=False, header=False, sep="\t"
        ),
    }
    browser.show(str(joined.base_url), width)
    settle(browser)
    assert texts(browser, "#columns") == ["item, type, amount, time"]
    browser.execute_script("document.getElementById('events').value = arguments[0]", pasted[form])
    if form == "cells":
        find(browser, "#features input")[0].send_keys("u0")
    press(browser, "#submit")
    assert (texts(browser, "#problem"), texts(browser, ".tag")) == ([""], ["m"])
    assert ('a "b", c' if form == "csv" else shop.titles[0]) in texts(browser, "#texts li")
    assert set(shop.titles[:2]) & set(texts(browser, "#items bdi"))
    assert {"item", "time", "bio", "city"} <= set(texts(browser, "#fields bdi"))
    assert not find(browser, "i")
    assert browser.execute_script("return document.documentElement.scrollWidth") <= width
    press(browser, "#language")
    assert texts(browser, "h3") == ["物品", "字段", "文本"]
