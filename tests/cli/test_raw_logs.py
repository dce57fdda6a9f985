"""From raw files to tags: the command that ``inspect`` proposes, and what it leads to."""

import json
import shlex
import zipfile

import pandas as pd
import pytest
from click.testing import CliRunner

from profiler.cli.main import cli


def run(command, status=0):
    result = CliRunner().invoke(cli, shlex.split(command.removeprefix("profiler ")))
    assert result.exit_code == status, (result.output, result.exception)
    return result


def proposal(arguments):
    return json.loads(run(f"inspect {arguments} --json").stdout)


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    events = [
        (f"o{u}-{n}", f"u{u}", 100 + u % 2 * 10 + (u + n) % 7, ["view", "buy"][n % 2], 1.5 + n)
        for n in range(5)
        for u in range(80)
    ]
    log = pd.DataFrame(events, columns=["order_id", "user_id", "item_id", "type", "amount"])
    log.assign(time=1_709_251_200 + log.index * 600).to_csv("events.csv", index=False)
    items = [(n, f"brand{n // 5}", f"商品名称{n}") for n in range(100, 120)]
    pd.DataFrame(items, columns=["item_id", "brand", "title"]).to_csv("my items.csv", index=False)
    users = pd.DataFrame({"user_id": [f"u{u}" for u in range(80)], "tier": ["low", "top"] * 40})
    users.to_csv("users.csv", index=False)
    users.assign(city=["武汉"] * 40 + ["西安"] * 40).to_csv("profiles.csv", index=False)
    return "events.csv --labels users.csv --join 'my items.csv' --join profiles.csv"


def test_from_three_raw_files_to_tags(shop, tmp_path):
    assert "profiler inspect" in run(f"train {shop} -o users.model", 2).stderr
    found = proposal(shop)
    assert found["proposed"] == {
        "id_column": "user_id",
        "item_column": ["item_id", "brand"],
        "action_column": ["type"],
        "value_column": ["amount"],
        "text_column": ["title"],
        "feature": ["city"],
        "time_column": "time",
        "timezone": "UTC",
    }
    assert found["command"] in run(f"inspect {shop}").stdout
    run(
        f"{found['command']} --jobs 1 --unlabelled events.csv".replace(
            "my items", f"{tmp_path}/my items"
        )
    )
    with zipfile.ZipFile("users.model") as model:
        assert str(tmp_path).encode() not in model.read("model.json")

    scoring = "users.model events.csv --join 'my items.csv' --join profiles.csv --jobs 1"
    run(f"predict {scoring} -o tags.csv")
    assert pd.read_csv("tags.csv")["tier"].tolist() == ["low", "top"] * 40
    run(f"evaluate {scoring} --labels users.csv")
    assert json.loads(run(f"audience {scoring} --json").stdout)["users"] == 80
    assert "--join FILE" in run("predict users.model events.csv -o tags.csv", 2).stderr
    assert "input" in run(f"predict {scoring} -o profiles.csv", 2).stderr


def test_each_command_for_a_doubtful_join_runs(shop):
    pd.read_csv("my items.csv").assign(amount=1).to_csv("priced.csv", index=False)
    refusal = run("inspect events.csv --join priced.csv", 2).stderr
    first = next(line for line in refusal.splitlines() if line.startswith("  profiler"))
    assert "--join priced.csv=item_id" in run(first.strip()).stdout


def test_labels_in_a_joined_table_or_still_to_come(shop):
    assert "--labels LABELS.csv" in proposal("events.csv")["command"]
    pd.read_csv("profiles.csv").rename(columns={"tier": "gender"}).to_csv("p.csv", index=False)
    proposed = proposal("events.csv --join p.csv")["proposed"]
    assert (proposed["target"], proposed["feature"]) == (["gender"], ["city"])
    both = proposal("events.csv --join p.csv --labels p.csv")
    assert both["proposed"] == proposed and both["columns"]["gender"] == "target"


@pytest.mark.parametrize(
    ("header", "row", "expected"),
    [
        ("user_id,apps,gender", "u{n},微信|app{n}|抖音,{sex}", {"item_column": ["apps"]}),
        ("user_id,app_name,gender", "u{user},app{item},{sex}", {"item_column": ["app_name"]}),
        (
            "用户id,商品编号,行为,金额,性别",
            "u{user},{item}01,{act},{n}.5,{sex}",
            {"item_column": ["商品编号"], "action_column": ["行为"], "value_column": ["金额"]},
        ),
        (
            "user_id,product_id,review",
            "u{user},{item},it is very good {n}",
            {"item_column": ["product_id"], "text_column": ["review"]},
        ),
        ("user_id,query,gender", "u{user},词语{item},{sex}", None),
    ],
)
def test_proposed_roles(tmp_path, header, row, expected):
    rows = [
        row.format(n=n, user=n // 4, item=n % 7, sex="fm"[n // 4 % 2], act=["看", "买"][n % 2])
        for n in range(60)
    ]
    (tmp_path / "log.csv").write_text("\n".join([header, *rows]), "utf-8")
    proposed = proposal(tmp_path / "log.csv").get("proposed")
    assert proposed == (expected and {"id_column": header.split(",")[0], **expected})


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("tafeng", ["--item-column PRODUCT_ID", "--value-column AMOUNT", "--time-column TRANS"]),
        ("lastfm", ["--item-column artist"]),
        ("bookcrossing", ["--item-column Book-Author", "--text-column Book-Title"]),
        ("oulad", ["--item-column code_module", "--value-column score"]),
        ("tianchi", ["--item-column item_category", "--action-column behavior_type"]),
    ],
)
def test_the_proposal_for_a_real_log_runs(shared_data, tmp_path, monkeypatch, name, expected):
    monkeypatch.chdir(tmp_path)
    folder = shared_data / "events" / name
    if name == "tianchi":
        log = shared_data / "tianchi" / "tianchi_fresh_comp_train_user.csv.gz"
        users = pd.read_csv(log, usecols=["user_id"]).drop_duplicates()[:60]
        users = users.assign(group=["a", "b"] * 30)
    else:
        log, users = folder / "events.csv.gz", pd.read_csv(folder / "users.csv.gz", nrows=300)
    users.to_csv("users.csv", index=False)
    joins = [word for path in folder.glob("items.*") for word in ("--join", str(path))]
    command = proposal(shlex.join([str(log), "--labels", "users.csv", *joins]))["command"]
    assert all(option in command for option in expected)
    # The other users are left out, since learning from them takes most of the time.
    everybody = pd.read_csv(log, usecols=["user_id"]).drop_duplicates()
    everybody[~everybody["user_id"].isin(users["user_id"])].to_csv("others.csv", index=False)
    run(f"{command} --exclude others.csv --jobs 1")
    assert (tmp_path / "users.model").exists()
