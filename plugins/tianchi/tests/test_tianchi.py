import tempfile

import pandas as pd
import pytest

from profiler import ProfilerError, Recipe, check_task

PAIR = ["user_id", "item_id"]
SAMPLE = "tianchi/tianchi_fresh_comp_train_user.csv.gz"


def pairs(table):
    return set(table[PAIR].itertuples(index=False, name=None))


def did(shop, code, date):
    return pairs(shop[(shop["behavior_type"] == code) & shop["time"].str.startswith(date)])


def test_conforms(tianchi, generate_shop, save):
    log = save(generate_shop(days=6, users=30))
    check_task(tianchi, log, fixed=[*PAIR, "behavior_type", "time"])


def test_the_submission_is_the_cart_rule_with_ids_as_they_came(tianchi, shop, shop_file, tmp_path):
    model = tianchi.train(shop_file, recipe="cart-rule")
    tianchi.predict_file(model, shop_file, tmp_path / "out.csv")
    expected = sorted(did(shop, "3", "2024-03-04") - did(shop, "4", "2024-03-04"))
    lines = [",".join(pair) + "\n" for pair in [PAIR, *expected]]
    assert lines[1].startswith("00")
    assert (tmp_path / "out.csv").read_bytes() == "".join(lines).encode()


def test_evaluate_counts_what_predict_writes_against_all_purchases(
    tianchi, shop, shop_file, shop_model
):
    scores = tianchi.evaluate(shop_model, shop_file)["scores"]["bought"]
    assert [day["day"] for day in scores["days"]] == ["2024-03-02", "2024-03-03", "2024-03-04"]
    predicted, bought = (
        tianchi.predict(shop_model, shop_file, day="2024-03-03"),
        did(shop, "4", "2024-03-03"),
    )
    assert not predicted.duplicated().any()
    assert scores["days"][1]["f1"] == 2 * len(pairs(predicted) & bought) / (
        len(predicted) + len(bought)
    )
    assert scores["hits"] == sum(day["hits"] for day in scores["days"])
    assert scores["f1"] > 1.3 * scores["f1_baseline"] > 0


def test_a_model_owes_nothing_to_its_day_or_later_nor_to_row_order(
    tianchi, shop, shop_file, shop_model, save
):
    past = save(shop[shop["time"] < "2024-03-02"][::-1])
    model = tianchi.train(past, jobs=1)
    assert model.summary["cutoff"] == shop_model.summary["cutoff"]
    assert tianchi.predict(model, past).equals(
        tianchi.predict(shop_model, shop_file, day="2024-03-02")
    )


def test_a_day_that_the_model_saw_is_scored_by_one_that_did_not(
    tianchi, shop_file, shop_model, caplog
):
    evaluated = tianchi.evaluate(shop_model, shop_file, days="2024-02-28")["scores"]
    assert evaluated == tianchi.cross_validate(shop_file, days="2024-02-28")["recipes"]["auto"]
    tianchi.predict(shop_model, shop_file, day="2024-02-28")
    assert "no fair test" in caplog.text


def test_beats_simple_rules_where_carts_are_rare(tianchi, generate_shop, save):
    everything = Recipe("all", views={"pairs": {"kind": "behaviour", "pairs": "yesterday"}})
    log = save(generate_shop(cart_share=0.01))
    results = tianchi.cross_validate(log, recipe=["auto", "cart-rule", everything], folds=2)
    auto, *rules = (scores["bought"]["f1"] for scores in results["recipes"].values())
    assert auto > 2 * max(rules)


def test_classic_learns_and_reports(tianchi, shop_file, tmp_path):
    pytest.importorskip("torch")
    model = tianchi.train(shop_file, recipe="classic", report=tmp_path / "report.html")
    scores = model.summary["scores"]["bought"]
    assert scores["f1"] > scores["f1_baseline"]
    assert "2024-03-04" in (tmp_path / "report.html").read_text("utf-8")


def test_items_limit_predictions_and_scores(tianchi, shop, shop_file, shop_model, save):
    listed = shop.loc[shop["item_category"] < "c3", ["item_id"]]
    items = save(listed)
    everything, limited = (
        tianchi.predict(shop_model, shop_file, items=one) for one in (None, items)
    )
    assert set() < pairs(limited) == pairs(everything.merge(listed)) < pairs(everything)
    model = tianchi.train(shop_file, items=items, day="2024-03-04")
    scores = tianchi.evaluate(model, shop_file, items=items)["scores"]["bought"]
    assert scores["purchases"] == len(did(shop.merge(listed.drop_duplicates()), "4", "2024-03-04"))
    with pytest.raises(ProfilerError, match="no item of --items is in the log"):
        tianchi.predict(shop_model, shop_file, items=save(pd.DataFrame({"item_id": ["1"]})))


def test_a_day_with_no_candidate_gives_only_the_header(tianchi, shop, shop_model, save, tmp_path):
    first = shop[shop["behavior_type"] == "1"].head(1)
    log = save(pd.concat([first, first.assign(item_id="other", time="2024-06-01 00")]))
    tianchi.predict_file(shop_model, log, tmp_path / "out.csv", items=save(first[["item_id"]]))
    assert (tmp_path / "out.csv").read_text() == "user_id,item_id\n"


def test_text_and_paths_stay_out_of_sql(tianchi, shop, save, tmp_path, monkeypatch):
    scratch = tmp_path / "it's 临时"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    odd = "用户'); DROP TABLE visits; --"
    log = save(shop.head(1).assign(user_id=odd, behavior_type="3"), "it's[1].csv")
    assert tianchi.predict(tianchi.train(log, recipe="cart-rule"), log)["user_id"].tolist() == [odd]
    assert not any(scratch.iterdir())


@pytest.mark.parametrize(
    ("column", "value", "reason"),
    [
        ("behavior_type", "7", "is not a behaviour code"),
        ("behavior_type", "", "is not a behaviour code"),
        ("time", "2024-02-30 10", "is not a date"),
        ("time", "2024-02-20 25", "is not a date"),
        ("item_id", "", "is not an id"),
    ],
)
def test_a_bad_cell_is_named_with_its_row(column, value, reason, tianchi, shop, save):
    log = shop.head(100).copy()
    log.loc[40, column] = value
    with pytest.raises(
        ProfilerError, match=f"log.csv, row 42, column {column}: '{value}' {reason}"
    ):
        tianchi.train(save(log))


def test_a_log_that_cannot_teach_is_refused(tianchi, shop, save):
    with pytest.raises(ProfilerError, match=r"too short.*2024-02-20 to 2024-02-21.*needs 3 days"):
        tianchi.train(save(shop[shop["time"] < "2024-02-22"]))
    with pytest.raises(ProfilerError, match="two days on which a user bought"):
        tianchi.train(save(shop[shop["behavior_type"] != "4"]))
    with pytest.raises(ProfilerError, match="too short to backtest"):
        tianchi.cross_validate(save(shop[shop["time"] < "2024-02-23"]))
    with pytest.raises(ProfilerError, match="no column 'time'"):
        tianchi.train(save(shop.drop(columns="time")))


def test_a_day_out_of_reach_is_refused(tianchi, shop_file, shop_model):
    with pytest.raises(ProfilerError, match=r"--day 2024-03-06.*2024-02-20 to 2024-03-04"):
        tianchi.predict(shop_model, shop_file, day="2024-03-06")
    with pytest.raises(ProfilerError, match="--days 2024-03-05"):
        tianchi.evaluate(shop_model, shop_file, days="2024-03-05")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": ["pear_*"]}, "no feature matches 'pear_"),
        ({"pairs": "all"}, "pairs must be one of"),
    ],
)
def test_a_recipes_mistake_is_named(options, message, tianchi, shop_file):
    with pytest.raises(ProfilerError, match=message):
        tianchi.train(shop_file, recipe=Recipe("mine", {"view": {"kind": "behaviour", **options}}))


def test_real_cart_rule_has_its_known_score(tianchi, shared_data):
    days = ["2014-12-05..2014-12-11", "2014-12-14..2014-12-18"]
    result = tianchi.cross_validate(shared_data / SAMPLE, recipe="cart-rule", days=days)
    scores = result["recipes"]["cart-rule"]["bought"]
    assert (scores["purchases"], round(scores["f1"], 3)) == (2340, 0.05)


def test_real_default_finds_the_sale_and_beats_the_rule(tianchi, shared_data):
    summary = tianchi.train(shared_data / SAMPLE).summary
    assert summary["data"]["sale_days"] == ["2014-12-12"]
    assert "2014-12-12" not in summary["data"]["training_days"]
    assert summary["scores"]["bought"]["f1"] > summary["scores"]["bought"]["f1_baseline"]


def test_the_readmes_commands(shop, snippets, run_commands, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shop.to_csv("log.csv", index=False)
    run_commands(*snippets("../plugins/tianchi/README.md", "sh"))
    assert list(pd.read_csv("tomorrow.csv")) == ["user_id", "item_id"]
