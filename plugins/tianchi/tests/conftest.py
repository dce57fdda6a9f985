"""A generated shop, whose users often come back for what they lingered over the night before."""

from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from profiler_tianchi.log import open_log
from profiler_tianchi.reading import LOG_COLUMNS, read_events, read_items

from profiler import get_task
from profiler.io import Source

START = pd.Timestamp("2024-02-20")


def generate(days=14, users=60, cart_share=0.3, seed=0):
    rng = np.random.default_rng(seed)
    rows = []

    def note(user, item, behaviour, hours):
        if hours < days * 24:
            place = rng.choice(["", "", "9q8yyk0", "9q8zzz1", "f4abcde"])
            time = f"{START + pd.Timedelta(hours=int(hours)):%Y-%m-%d %H}"
            rows.append(
                (f"{user:03}", f"{10**17 + item}", str(behaviour), place, f"c{item % 7}", time)
            )

    for day in range(days):
        for user in range(users):
            for item in rng.integers(300, size=rng.poisson(5)):
                hour, keen = day * 24 + rng.integers(24), rng.random() < 0.12
                for _ in range(1 + rng.poisson(4 if keen else 0.5)):
                    note(user, item, 1, hour - rng.integers(2) * (hour % 24 > 0))
                if rng.random() < 0.05:
                    note(user, item, 2, hour)
                if rng.random() < cart_share * (2 if keen else 0.3):
                    note(user, item, 3, hour)
                if keen and rng.random() < hour % 24 / 24:
                    note(user, item, 4, (day + 1) * 24 + rng.integers(24))
                elif rng.random() < 0.03:
                    note(user, item, 4, hour)
    return pd.DataFrame(rows, columns=LOG_COLUMNS)


@pytest.fixture(scope="session")
def generate_shop():
    return generate


@pytest.fixture(scope="session")
def shop():
    """Events from 2024-02-20 to 2024-03-04."""
    return generate()


@pytest.fixture(scope="session")
def save(tmp_path_factory):
    def save(table, name="log.csv"):
        path = tmp_path_factory.mktemp("tianchi") / name
        table.to_csv(path, index=False)
        return path

    return save


@pytest.fixture(scope="session")
def opened(save):
    @contextmanager
    def opened(events, items=None):
        listed = None if items is None else read_items(save(items))
        with open_log(read_events(Source(save(events))), listed, jobs=1) as log:
            yield log

    return opened


@pytest.fixture(scope="session")
def shop_file(shop, save):
    return save(shop)


@pytest.fixture(scope="session")
def tianchi():
    return get_task("tianchi")


@pytest.fixture(scope="session")
def shop_model(tianchi, shop_file):
    """Trained on all but the last three days."""
    return tianchi.train(shop_file, day="2024-03-02")
