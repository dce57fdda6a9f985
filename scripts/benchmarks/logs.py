"""The real behaviour logs, as files to train on and files to tag, and longer logs made of one."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from benchmarks.derived import ROWS_A_WRITE
from benchmarks.harness import Bench
from benchmarks.splits import Split, in_fold

USERS = 30_000
FEWEST_IN_A_CLASS = 50


@dataclass(frozen=True)
class Roles:
    targets: list[str]
    items: list[str]
    values: list[str] = field(default_factory=list)
    time: str | None = None
    texts: list[str] = field(default_factory=list)

    def options(self, *, texts: bool) -> list[str]:
        """The options of `train`. The peers have no use for texts."""
        columns = {
            "item": self.items,
            "value": self.values,
            "time": [self.time] if self.time else [],
            "text": self.texts if texts else [],
        }
        return [f"--{role}-column={name}" for role, names in columns.items() for name in names]


LOG_SETS = {
    "tafeng": Roles(
        ["age_group"],
        ["PRODUCT_ID", "PRODUCT_SUBCLASS"],
        ["AMOUNT", "SALES_PRICE"],
        time="TRANSACTION_DT",
    ),
    "lastfm": Roles(["sex", "country"], ["artist"]),
    "bookcrossing": Roles(
        ["age_band"],
        ["ISBN", "Book-Author", "Book-Publisher"],
        ["Book-Rating", "Year-Of-Publication"],
        texts=["Book-Title"],
    ),
    "oulad": Roles(
        ["gender", "age_band", "highest_education"],
        ["id_assessment", "code_module"],
        ["score", "date_submitted"],
    ),
}


@dataclass(frozen=True)
class LogSplit(Split):
    labels: Path  # of the training users alone
    roles: Roles
    catalogue: Path | None

    @property
    def join(self) -> list[object]:
        return ["--join", self.catalogue] if self.catalogue else []


def read_part(bench: Bench, name: str, part: str) -> pd.DataFrame:
    """The rows of the first 30,000 users in a set's "events" or "users"."""
    path = bench.data / "events" / name / f"{part}.csv.gz"
    rows = pd.read_csv(path, dtype=str, keep_default_na=False, na_values=[""])
    return rows[rows["user_id"].astype(int) < USERS]


def log_split(bench: Bench, name: str) -> LogSplit:
    """Fold 0 is the test. Users of a rare class train with no label, and are tested like others."""
    folder, roles = bench.folder(f"events-{name}"), LOG_SETS[name]
    events, users = read_part(bench, name, "events"), read_part(bench, name, "users")
    train, test, labels = (folder / f"{part}.csv" for part in ("train", "test", "labels"))
    tested = in_fold(events, 0)
    events[~tested].to_csv(train, index=False)
    events[tested].to_csv(test, index=False)

    truth = users[in_fold(users, 0)].set_index("user_id")[roles.targets]
    known = users[~in_fold(users, 0)].set_index("user_id")[roles.targets]
    class_sizes = known.apply(lambda column: column.map(column.value_counts()))
    known.where(class_sizes >= FEWEST_IN_A_CLASS).to_csv(labels)

    items = bench.data / "events" / name / "items.csv.gz"
    return LogSplit(
        folder.name, train, test, truth, labels, roles, items if items.exists() else None
    )


def shuffled_copies(bench: Bench, rows: int, without: str | None = None) -> tuple[Path, list[str]]:
    """A CSV of tafeng's events repeated under fresh ids, in random order, and the ids in it."""
    events = read_part(bench, "tafeng", "events").drop(columns=without or [])
    owners = events.pop("user_id").to_numpy(int)

    def write(path: Path) -> None:
        rest = pa.Table.from_pandas(events, preserve_index=False)
        order = np.random.default_rng(0).permutation(rows)
        schema = rest.schema.insert(0, pa.field("user_id", pa.int64()))
        with csv.CSVWriter(
            path, schema, write_options=csv.WriteOptions(quoting_style="none")
        ) as out:
            for first in range(0, rows, ROWS_A_WRITE):
                copy, event = np.divmod(order[first : first + ROWS_A_WRITE], len(events))
                ids = copy * USERS + owners[event]
                out.write(pa.table([ids, *rest.take(event).columns], schema=schema))

    starts = range(0, rows, len(events))
    ids = [copy * USERS + np.unique(owners[: rows - start]) for copy, start in enumerate(starts)]
    bench.report.note("The long log repeats tafeng's events under fresh user ids, all shuffled.")
    name = f"tafeng-{rows}-without-{without}.csv" if without else f"tafeng-{rows}.csv"
    return bench.cached(name, write), np.concatenate(ids).astype(str).tolist()
