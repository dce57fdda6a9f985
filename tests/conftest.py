"""The example task of docs/plugins.md, for the tests of the contract and of the commands."""

import os
import shutil
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest

from profiler.registry import TASKS
from profiler.tasks import get_task, register_task

# The core alone passes its tests: those of an extra are left out without it.
EXTRAS = {"serve": "fastapi", "spark": "pyspark"}
collect_ignore = [folder for folder, package in EXTRAS.items() if not find_spec(package)]


@pytest.fixture
def churn_class(snippets, monkeypatch):
    """The example's class. Whatever a test registers is forgotten after it."""
    monkeypatch.setattr(TASKS, "registered", {})
    module = {"__name__": "profiler_churn"}
    exec(snippets("plugins.md", "python")[0], module)
    return module["Churn"]


@pytest.fixture
def churn(churn_class):
    return register_task(churn_class)()


@pytest.fixture
def customers(tmp_path):
    """A table for the example, in which those who rarely visit tend to leave."""
    rng = np.random.default_rng(0)
    visits = rng.integers(0, 30, 160)
    table = {
        "customer": [f"{number:03}" for number in range(160)],
        "plan": rng.choice(["basic", "家庭"], 160),
        "months": rng.integers(1, 40, 160),
        "visits": visits,
        "churned": np.where(visits + rng.normal(0, 3, 160) < 12, "yes", "no"),
    }
    pd.DataFrame(table).to_csv(tmp_path / "customers.csv", index=False)
    return tmp_path / "customers.csv"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Put a distribution of one module, with one entry point, on the path."""

    def put(distribution, name, code, group="profiler.tasks"):
        module, site = distribution.replace("-", "_"), tmp_path / distribution
        about = site / f"{module}-1.0.dist-info"
        about.mkdir(parents=True)
        (about / "METADATA").write_text(f"Name: {distribution}\nVersion: 1.0\n")
        (about / "entry_points.txt").write_text(f"[{group}]\n{name} = {module}:Plugin\n")
        (site / f"{module}.py").write_text(code, "utf-8")
        monkeypatch.syspath_prepend(site)
        return site

    return put


@pytest.fixture(scope="session")
def searchers():
    """Make up users whose searches lean towards their gender and age."""
    leanings = {
        "f": ["口红色号", "连衣裙新款", "面膜推荐", "美甲图片"],
        "m": ["篮球直播", "显卡排行", "剃须刀品牌", "汽车报价"],
        "child": ["作业答案", "动画片大全", "数学口算"],
        "student": ["考研英语", "论文格式", "宿舍神器"],
        "adult": ["房贷利率", "装修效果图", "社保查询"],
    }
    anything = [query for queries in leanings.values() for query in queries] + ["天气预报"] * 9

    def make(count, seed=0, noise=4):
        rng = np.random.default_rng(seed)
        genders, ages = rng.choice(["f", "m"], count), rng.choice([*leanings][2:], count)
        texts = [
            [
                *map(
                    str,
                    [*(rng.choice(leanings[one]) for one in both), *rng.choice(anything, noise)],
                )
            ]
            for both in zip(genders, ages, strict=True)
        ]
        return texts, pd.DataFrame({"gender": genders, "age": ages}, dtype=object)

    return make


@pytest.fixture(scope="session")
def members(searchers, tmp_path_factory):
    """A log with a side column and every type of target, and the file of a model of it."""
    texts, table = searchers(200)
    young = table["age"] != "adult"
    table["interests"] = np.where(young, "study|<i>games</i>", "housing")
    table["spend"] = np.where(young, 20, 300) + np.arange(200) % 7
    table["city"] = np.where(table["gender"] == "f", "杭州", "西安")
    log = table.assign(user_id=[f"{n:03}" for n in range(200)], text=texts).explode("text")
    folder = tmp_path_factory.mktemp("members")
    log.to_csv(folder / "log.csv", index=False)
    roles = {"target": ["gender", "age"], "multi_label": "interests", "numeric": "spend"}
    get_task("users").train(folder / "log.csv", folder / "members.model", feature="city", **roles)
    return log.reset_index(drop=True), folder / "members.model"


@pytest.fixture(scope="session")
def coded_model(searchers, tmp_path_factory):
    """The file of a model of users in Sogou's layout."""
    texts, table = searchers(200)
    codes = table.replace({"m": "1", "f": "2", "child": "1", "student": "2", "adult": "4"})
    rows = zip(codes["age"], codes["gender"], texts, strict=True)
    lines = ["\t".join([f"{n:032X}", a, g, a, *text]) for n, (a, g, text) in enumerate(rows)]
    folder = tmp_path_factory.mktemp("coded")
    (folder / "users.TRAIN").write_text("\n".join(lines), "gb18030")
    get_task("users").train(folder / "users.TRAIN", folder / "coded.model")
    return folder / "coded.model"


@pytest.fixture(scope="session")
def browser():
    """Headless Chromium, which can reach 127.0.0.1 and nothing else."""
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("needs chromium and chromedriver")
    from selenium import webdriver

    class Browser(webdriver.Chrome):
        def show(self, url, width=1200, height=800):
            size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
            self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
            self.get(url)

    options = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in ["headless", "disable-dev-shm-usage", "no-proxy-server"]:
        options.add_argument(f"--{flag}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # As root, it does not start otherwise.
        options.add_argument("--no-sandbox")
    options.add_argument("--accept-lang=en")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    with Browser(options, webdriver.ChromeService(driver)) as opened:
        yield opened
