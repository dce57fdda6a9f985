"""Real servers on 127.0.0.1, each in a thread."""

import socket
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import httpx
import numpy as np
import pandas as pd
import pytest
import uvicorn

from profiler import get_task
from profiler.serve import create_app

TOKEN = "correct-horse"


@contextmanager
def running(app, **headers):
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            with httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def serving():
    return running


@pytest.fixture(scope="package")
def client(coded_model):
    """Of a server with no token."""
    with running(create_app(coded_model)) as client:
        yield client


@pytest.fixture(scope="package")
def trusted(members):
    """Of a server with a token, whose model has a side column and every type of target."""
    with running(create_app(members[1], token=TOKEN), authorization=f"Bearer {TOKEN}") as client:
        yield client


@pytest.fixture(scope="package")
def shop(tmp_path_factory):
    random, folder = np.random.default_rng(0), tmp_path_factory.mktemp("shop")
    users = np.repeat(np.arange(60), 6)
    first, second = random.integers(2, size=(2, 360)) + 2 * (users % 2)
    events = pd.DataFrame({"user_id": [f"u{user}" for user in users]}).assign(
        item=[f"i{a}|x{b}" if n % 3 else f"i{a}" for n, (a, b) in enumerate(np.c_[first, second])],
        type=random.choice(["view", "buy"], 360),
        amount=np.where(second % 2, random.integers(99, size=360) / 2, np.nan),
        time=[f"2024-03-0{day} {hour:02}:00" for day, hour in random.integers(1, 9, (360, 2))],
    )
    titles = ["<i>篮球</i>", "显卡, 排行", "口红色号", "面膜推荐"]
    items = pd.DataFrame({"item": ["i0", "i1", "i2", "i3"], "title": titles})
    people = pd.DataFrame({"user_id": events["user_id"].unique()}).assign(
        gender=["m", "f"] * 30,
        bio=["爱看球", "爱逛街", "随便看看"] * 20,
        city=["杭州", "西安"] * 30,
    )
    for name, table in {"events": events, "items": items, "people": people}.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    log, joins, model = (
        folder / "events.csv",
        [folder / "items.csv", folder / "people.csv"],
        folder / "m",
    )
    roles = {"item_column": "item", "action_column": "type", "value_column": "amount"}
    roles |= {"text_column": ["title", "bio"], "feature": "city", "target": "gender"}
    get_task("users").train(log, model, join=joins, jobs=1, **roles)
    tags = get_task("users").predict(model, log, join=joins, probabilities=True, jobs=1)
    return SimpleNamespace(**locals())


@pytest.fixture(scope="package")
def joined(shop):
    with running(create_app(shop.model, join=[shop.items, shop.joins[1]], jobs=1)) as client:
        yield client


@pytest.fixture(scope="package")
def bare(shop):
    with running(create_app(shop.model, jobs=1)) as client:
        yield client
