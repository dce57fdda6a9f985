"""Write the fixtures of the current model format: ``python tests/model/formats/make.py``.

Run it once for each format, just before the release that introduces it, with every plugin and
extra installed. It trains small models on made-up data, and keeps each with some new rows and its
predictions for them. Add a case here for each new kind of form. Never rewrite a released format.
"""

import json
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from profiler import Form, Recipe, get_task
from profiler.learn.forms import Linear, SomeClasses
from profiler.model.file import VERSION

PACKAGES = ["", "_bento", "_housing", "_table", "_tianchi", "_titanic"]
SEARCHES = {
    "f": ["口红色号", "連衣裙新款", "乾燥肌面膜", "SK-II 神仙水", "头发护理 13800138000"],
    "m": ["篮球直播", "C++ 教程", "滑鼠與記憶體", "c#入门 .NET", "二手车 li@example.com"],
    "child": ["作业答案", "哆啦A梦大全", "乾隆皇帝故事"],
    "student": ["考研英语", "軟體論文格式", "身份证 11010519491231002X"],
    "adult": ["房贷利率", "瞭解著名裝潢", "卡号 6222 0212 3456 7890"],
}
ODD_TEXTS = [
    "头发护理 13800138000",
    "頭髮護理 139-1234-5678 +86 13912345678",
    "li@example.com wang@example.org",
    "11010519491231002X 6222021234567890",
    "c++ C＋＋ c# .net sk-ii 哆啦a梦",
    "乾燥 乾隆 瞭解 著名 軟體 滑鼠 記憶體 計程車",
    "ＮＢＡ café привет 😀 https://example.com/a?b=1",
]
USER_WORDS = "C++ 100 n\nc#\n.NET\nSK-II nz\n哆啦A梦\n神仙水 50\n記憶體\n"
BOOSTING = {"kind": "boosting", "trees": 5, "leaves": 4, "min_samples_leaf": 5}


@dataclass
class Case:
    """A model to train on ``training``, and each set of options to predict ``new`` with."""

    task: str
    training: pd.DataFrame
    new: pd.DataFrame
    options: dict = field(default_factory=dict)
    predicting: tuple = ({},)
    edit: Callable = lambda model: model


def member(kind, view, **options):
    return {"kind": kind, "views": [view], **options}


def users(rng, folder):
    rows, anything = [], [text for texts in SEARCHES.values() for text in texts]
    for number in range(98):
        gender, age = rng.choice(["f", "m"]), rng.choice(["child", "student", "adult"])
        texts = [rng.choice(SEARCHES[gender]), rng.choice(SEARCHES[age]), *rng.choice(anything, 2)]
        about = {
            "user_id": f"u{number:03}",
            "gender": gender,
            "age": age,
            "interests": "housing" if age == "adult" else "study|games",
            "spend": (300 if age == "adult" else 20) + number % 7,
            "plan": rng.choice(["01", "02", "True"] if gender == "f" else ["02", "gold"]),
        }
        rows += [about | {"text": text} for text in texts]
    log = pd.DataFrame(rows)
    plans = ["01", "1", "1.0", "true", "TRUE", "Gold", ""]
    odd = pd.DataFrame({"user_id": [f"odd{n}" for n in range(7)], "plan": plans, "text": ODD_TEXTS})
    training, new = log[:360], pd.concat([log[360:][[*odd]], odd])
    (folder / "words.txt").write_text(USER_WORDS, "utf-8")
    (folder / "stop.txt").write_text("新款\n與\n", "utf-8")
    words = {"user_dict": folder / "words.txt", "stop_words": folder / "stop.txt"}
    roles = {"target": ["gender", "age"], "multi_label": "interests", "numeric": "spend"}
    predicting = {"probabilities": True}, {"min_precision": 0.8}
    yield (
        "users-auto",
        Case("users", training, new, roles | words | {"feature": "plan"}, predicting),
    )

    tokens = {"kind": "tokens", "engine": "jieba", "normalise": False, "pos": ["n", "v", "j"]}
    recipe = Recipe(
        "jieba",
        views={
            "tokens": tokens,
            "vectors": {"kind": "vectors", "source": "tokens", "dimensions": 6},
            "words": {"kind": "ngrams", "source": "tokens"},
            "topics": {"kind": "lsa", "source": "words", "dimensions": 4},
            "style": {"kind": "style"},
        },
        members={
            "forest": member("forest", "vectors", trees=3, max_depth=3),
            "svm": member("svm", "topics"),
            "linear": member("linear", "topics"),
            "network": member("neural", "style", hidden=[3], wide=True, epochs=5),
        },
        stack={"kind": "linear"},
        folds=2,
    )
    options = {"target": "age", "recipe": recipe, **words}
    yield "users-jieba", Case("users", training, new, options, predicting[:1], with_some_classes)


def events(rng, folder):
    count = 900
    user = rng.integers(70, size=count)
    log = pd.DataFrame(
        {
            "user_id": user,
            "gender": np.where(user % 2, "f", "m"),
            "item": [f"{item:03}" for item in rng.integers(6, size=count) + 4 * (user % 2)],
            "type": rng.choice(["view", "buy"], count),
            "amount": (rng.gamma(2, 10, count) * (1 + user % 2)).round(1),
            "time": pd.Timestamp("2024-03-01")
            + pd.to_timedelta(24 * rng.integers(20, size=count) + 9 + 9 * (user % 2), "h"),
        }
    )
    roles = {"item_column": "item", "action_column": "type", "value_column": "amount"}
    options = roles | {"time_column": "time"}
    yield (
        "events",
        Case("users", log[user < 62], log[user >= 62], options, ({"probabilities": True},)),
    )


def with_some_classes(model):
    """Put in the form that is made when rows lack a class, which the last training never does."""
    svm = model.members["svm"]
    linear = Linear(np.linspace(-1, 1, svm.scorer.points.shape[1])[:, None], np.zeros(1))
    scorer = SomeClasses(linear, np.array([0, 2]), 3)
    return replace(model, members=model.members | {"linear": replace(svm, scorer=scorer)})


def table(rng, folder):
    count = 90
    size, shop = rng.uniform(1, 9, count).round(2), rng.integers(4, size=count)
    paid = rng.random(count) < 0.5
    orders = pd.DataFrame(
        {
            "order_id": [f"{number:05}" for number in range(count)],
            "day": pd.date_range("2022-01-01", periods=count).strftime("%Y/%m/%d"),
            "shop": np.array(["01", "02", "North", "3.0"])[shop],
            "paid": np.where(paid, "True", "False"),
            "size": np.where(rng.random(count) < 0.1, "", size.astype(str)),
            "boxes": rng.integers(1, 5, count),
            "grade": np.array(["a", "b", "c"])[(shop + paid) % 3],
            "price": (10 * size + 30 * (shop % 2) + 9 * paid).round(2),
            "atoms": 3e20 * size,
        }
    )
    new = orders[80:].assign(
        shop=["01", "1", "1.0", "2", "north", " North ", "NORTH", "3", "unseen", ""],
        paid=["True", "1", "true", "TRUE", "yes", "False", "0", "0.0", "false", ""],
    )
    steps = {
        "typed": {"kind": "types"},
        "filled": {"kind": "impute", "columns": ["size"], "predictors": ["boxes"], "trees": 2},
        "dates": {"kind": "dates", "columns": ["day"]},
        "bins": {"kind": "bins", "columns": ["size"], "edges": [3, 6]},
        "crosses": {"kind": "crosses", "columns": [["shop", "paid"]]},
        "ratios": {"kind": "ratios"},
        "columns": {"kind": "columns"},
    }
    sources = [{}, *({"source": name} for name in [*steps][:-1])]
    views = {name: steps[name] | source for name, source in zip(steps, sources, strict=True)}
    views["shops"] = {"kind": "types", "columns": ["shop"], "types": {"shop": "category"}}
    views["means"] = {"kind": "target-means", "source": "shops"}
    views["mean columns"] = {"kind": "columns", "source": "means", "max_categories": 0}
    views["nothing"] = {"kind": "columns", "source": "shops", "max_categories": 0}
    members = {
        "linear": member("linear", "columns"),
        "boosting": BOOSTING | {"views": ["mean columns"]},
        "prior": member("linear", "nothing"),
    }
    recipe = Recipe("views", views=views, members=members, stack={"kind": "linear"}, folds=3)
    options = {
        "target": ["grade", "price", "atoms"],
        "category": ["shop", "paid"],
        "recipe": recipe,
    }
    yield "table", Case("table", orders[:80], new, options)


def titanic(rng, folder):
    family = [("Mr", "male", 40), ("Mrs", "female", 38), ("Miss", "female", 9)]
    passengers = pd.DataFrame(
        {
            "PassengerId": 3 * number + place + 1,
            "Survived": int(lived and title != "Mr"),
            "Pclass": str(1 + number % 3),
            "Name": f"Family{number}, {title}. Given",
            "Sex": sex,
            "Age": age if rng.random() < 0.8 else None,
            "SibSp": 1,
            "Parch": 1,
            "Ticket": f"A/{number}",
            "Fare": 10.5 + number % 2,
            "Cabin": "",
            "Embarked": "SC"[lived],
        }
        for number, lived in enumerate(rng.integers(2, size=40))
        for place, (title, sex, age) in enumerate(family)
    )
    new = passengers[2::12].drop(columns="Survived")
    new["Embarked"] = ["S", "s", "Southampton", "C", "Cherbourg", "c", "Q", "Queenstown", "", "S"]
    new["Pclass"] = ["1", "01", "1.0", "2", "02", "2.0", "3", "03", "3.0", ""]
    auto = get_task("titanic").named_recipes()["auto"]
    views = auto.views | {"aged": auto.views["aged"] | {"trees": 2}}
    recipe = Recipe("small", views=views, members={"all": member("linear", "columns")}, folds=2)
    recipe.members["all"]["views"].append("fate")
    yield "titanic", Case("titanic", passengers.drop(new.index), new, {"recipe": recipe})


def bento(rng, folder):
    count = 50
    dates = pd.bdate_range("2021-01-04", periods=count)
    menu = rng.choice(["チキンカレー", "メンチカツ", "焼き魚"], count)
    days = pd.DataFrame(
        {
            "datetime": dates.strftime("%Y-%m-%d"),
            "y": 120 - np.arange(count) + 20 * (menu == "メンチカツ") + rng.integers(9, size=count),
            "soldout": rng.integers(2, size=count),
            "name": menu,
            "remarks": np.where(np.arange(count) % 7 == 4, "お楽しみメニュー", ""),
            "event": rng.choice(["", "", "ママの会"], count),
            "payday": np.where(dates.day == 10, "1", ""),
            "weather": rng.choice(["快晴", "曇", "雨"], count),
            "precipitation": rng.choice(["--", "0", "1.5"], count),
            "temperature": rng.uniform(2, 33, count).round(1),
        }
    )
    for recipe in ("auto", "classic"):
        new = days[42:].drop(columns="y")
        yield f"bento-{recipe}", Case("bento", days[:42], new, {"recipe": recipe})


def housing(rng, folder):
    count = 70
    homes, east = rng.integers(100, 900, count), rng.uniform(0, 0.5, count).round(2)
    income = rng.uniform(1, 9, count).round(4)
    blocks = pd.DataFrame(
        {
            "longitude": east - 120,
            "latitude": rng.uniform(36, 36.2, count).round(2),
            "housing_median_age": rng.integers(1, 53, count),
            "total_rooms": homes * rng.integers(3, 8, count),
            "total_bedrooms": homes + rng.integers(90, size=count),
            "population": homes * rng.integers(2, 5, count),
            "households": homes,
            "median_income": income,
            "median_house_value": (30_000 * income + 90_000 * (1 + np.sin(12 * east))).round(-2),
        }
    )
    views, members = {"near": {"kind": "housing-neighbours"}}, {"all": member("forest", "near")}
    members["all"] |= {"trees": 10, "max_depth": 3, "max_features": 0.2}
    recipe = Recipe("small", views=views, members=members, folds=2)
    yield "housing", Case("housing", blocks[:60], blocks[60:], {"recipe": recipe})


def tianchi(rng, folder):
    events, start = [], pd.Timestamp("2024-02-20")
    for day in range(10):
        for user in range(20):
            for item in rng.integers(40, size=2):
                hour, keen = 24 * day + rng.integers(24), rng.random() < 0.4
                actions = [(1, hour), (3, hour), (4, hour + 24)] if keen else [(1, hour)]
                for action, at in actions:
                    time = f"{start + pd.Timedelta(hours=int(at)):%Y-%m-%d %H}"
                    events += [(user, 100 + item, action, "", item % 5, time)] * int(at < 240)
    names = ["user_id", "item_id", "behavior_type", "user_geohash", "item_category", "time"]
    log = pd.DataFrame(events, columns=names)
    auto = get_task("tianchi").named_recipes()["auto"]
    members = auto.members | {"trees": BOOSTING | {"views": ["behaviour"]}}
    recipe = Recipe("small", views=auto.views, members=members, stack=auto.stack)
    yield "tianchi", Case("tianchi", log, log[log["user_id"] < 8], {"recipe": recipe})


def defined_kinds():
    """Every kind of form that the core and its plugins define."""
    for package in (import_module(f"profiler{name}") for name in PACKAGES):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if not module.name.startswith(("profiler.__main__", "profiler.spark")):
                import_module(module.name)
    return sorted(Form._classes)


def write(name, case, scratch, folder):
    task, model, new = get_task(case.task), folder / f"{name}.model", folder / f"{name}.csv"
    case.training.to_csv(scratch / "training.csv", index=False)
    case.new.to_csv(new, index=False, lineterminator="\n")
    case.edit(task.train(scratch / "training.csv", jobs=1, **case.options)).save(model)
    runs = []
    for options in case.predicting:
        output = task.predict(model, new, jobs=1, **options).astype(object)
        runs.append(
            {"options": options, "output": output.where(output.notna(), None).to_dict("list")}
        )
    expected = json.dumps({"task": case.task, "runs": runs}, ensure_ascii=False)
    (folder / f"{name}.json").write_text(expected + "\n", "utf-8")


def main():
    folder = Path(__file__).with_name(str(VERSION))
    folder.mkdir()
    (folder / "kinds.txt").write_text("\n".join(defined_kinds()) + "\n")
    with TemporaryDirectory() as scratch:
        for cases in (users, events, table, titanic, bento, housing, tianchi):
            for name, case in cases(np.random.default_rng(0), Path(scratch)):
                write(name, case, Path(scratch), folder)


if __name__ == "__main__":
    main()
