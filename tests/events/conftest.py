import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from profiler.io.fields import EVENT_TYPES, kind_of
from profiler.profiling.inputs import inputs_of
from profiler.profiling.task import UserProfiling
from profiler.tasks.job import Dataset

MONDAY = 1_704_067_200


def _field(name, cells):
    if kind_of(name) == "text":
        return pd.Series(cells, dtype=object)
    empty = "" if kind_of(name) in ("item", "action") else np.nan
    lists = [[empty if event is None else event for event in one] for one in cells]
    return pd.Series(lists, dtype=pd.ArrowDtype(pa.large_list(EVENT_TYPES[kind_of(name)])))


@pytest.fixture(scope="session")
def users():
    """Makes inputs from ``{field: a list for each user}``."""

    def make(fields, texts=None):
        frame = pd.DataFrame({name: _field(name, cells) for name, cells in fields.items()})
        return inputs_of(texts or [""] * len(frame), None, frame)

    return make


@pytest.fixture(scope="session")
def train(tmp_path_factory):
    """Trains on inputs as ``profiler train`` does once it has read them."""
    task, unread = UserProfiling(), tmp_path_factory.mktemp("events") / "unread.csv"
    unread.write_text("user_id\n")

    def fit(inputs, labels, recipe=None, unlabelled=None):
        data = Dataset(pd.Series(range(len(inputs))), inputs, labels, unlabelled=unlabelled)
        return task.fit(data, task.choose_recipe(recipe), task.make_job("train", unread, {})).model

    return fit


@pytest.fixture(scope="session")
def shop():
    """Makes a log's fields, and labels that each show in only one way."""

    def make(count, seed, events=12):
        random = np.random.default_rng(seed)
        names = ["taste", "buyer", "critic", "owl", "order"]
        labels = pd.DataFrame(random.integers(2, size=(count, 5)), columns=names)
        fields = {name: [] for name in ("item:id", "action:type", "value:stars", "time:at")}
        for taste, buyer, critic, owl, order in labels.to_numpy():
            rest = [(f"no. {n}", "view", 3) for n in random.integers(300, size=events)]
            own = [(f"taste {taste}", "view", 3)]
            own += [(f"toy {buyer}", "buy", 3), (f"toy {1 - buyer}", "view", 3)]
            own += [(f"film {critic}", "view", 5), (f"film {1 - critic}", "view", 1)]
            rest = [[*rest, *own][n] for n in random.permutation(events + 5)]
            at = random.integers(len(rest))
            rest[at:at] = [(f"part {order}", "view", 3), (f"part {1 - order}", "view", 3)]
            days = np.sort(random.choice(3 * events, len(rest), replace=False))
            times = MONDAY + days * 86_400 + (23 if owl else 9) * 3600
            for field, cells in zip(
                fields.values(), [*zip(*rest, strict=True), times], strict=True
            ):
                field.append(list(cells))
        return fields, labels.map(["no", "yes"].__getitem__)

    return make
