"""Inputs of other sizes and layouts, made quickly from the workload's further users."""

from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute, csv

from benchmarks.harness import Bench
from benchmarks.peers import floor
from benchmarks.peers.script import read_users
from benchmarks.splits import WORKLOAD_USERS, workload

COPIES = 10
ROWS_A_WRITE = 1_000_000


def further_users(bench: Bench) -> Path:
    """The users that the speed section scores, of whom its model has seen none."""
    return workload(bench, bench.scaled(WORKLOAD_USERS), first_user=WORKLOAD_USERS)


def copied_users(bench: Bench) -> Path:
    """Ten times the further users. The copy's number replaces the first two digits of an id."""
    source, users = further_users(bench), bench.scaled(WORKLOAD_USERS)

    def write(path: Path) -> None:
        with path.open("wb") as out:
            for copy in range(COPIES):
                with source.open("rb") as lines:
                    out.writelines(b"%02X" % copy + line[2:] for line in lines)

    bench.report.note(
        f"The {COPIES * users:,} users are {users:,} workload users {COPIES} times over, "
        "under fresh ids."
    )
    return bench.cached(f"workload-{users}-times-{COPIES}.TRAIN", write)


def long_log(bench: Bench, rows: int) -> tuple[Path, list[str]]:
    """A CSV of a query a row, in random order, and the ids in it."""
    source = further_users(bench)

    def write_log(path: Path) -> None:
        users = read_users(source)
        by_user = compute.split_pattern(pa.array(users["text"], pa.large_string()), "\t")
        queries, owners = by_user.flatten(), by_user.value_parent_indices().to_numpy()
        copies = range(rows // len(queries) + 1)
        ids = pa.array([f"{copy:02X}{user[2:]}" for copy in copies for user in users.index])
        order = np.random.default_rng(0).permutation(rows)
        schema = pa.schema({"user_id": ids.type, "text": queries.type})
        with csv.CSVWriter(path, schema) as out:
            for first in range(0, rows, ROWS_A_WRITE):
                copy, query = np.divmod(order[first : first + ROWS_A_WRITE], len(queries))
                columns = [ids.take(copy * len(users) + owners[query]), queries.take(query)]
                out.write(pa.table(columns, schema=schema))

    log = bench.cached(f"log-{rows}.csv", write_log)
    ids = bench.cached(
        f"log-{rows}.ids", lambda path: path.write_text("\n".join(ids_in(log).unique().to_pylist()))
    )
    bench.report.note("The log repeats workload users' queries under fresh ids, all shuffled.")
    return log, ids.read_text().split()


def ids_in(path: Path) -> pa.ChunkedArray:
    only_ids = csv.ConvertOptions(
        include_columns=["user_id"], column_types={"user_id": pa.string()}
    )
    return csv.read_csv(path, convert_options=only_ids)["user_id"]


def misplaced_users(tags: Path, ids: list[str]) -> int:
    """How many users a file of tags has lost, repeated or made up."""
    written = ids_in(tags).to_pylist()
    return len(set(ids) ^ set(written)) + len(written) - len(set(written))


def laid_out(bench: Bench, users: int, layout: str, suffix: str) -> Path:
    """The first further users: a row a user ("users"), "long" or "wide"."""
    source = further_users(bench)

    def write(path: Path) -> None:
        with source.open(encoding="gb18030", newline="\n") as lines:
            rows = [line.rstrip("\n").split("\t", 4) for line in islice(lines, users)]
        table = pd.DataFrame([(row[0], row[-1]) for row in rows], columns=["user_id", "text"])
        if layout == "long":
            table["text"] = table["text"].str.split("\t")
            table = table.explode("text").sample(frac=1, random_state=0)
        elif layout == "wide":
            queries = table.pop("text").str.split("\t", expand=True)
            table = table.join(queries.rename(columns=lambda place: f"query{place + 1}"))
        floor.write(table, path)

    return bench.cached(f"further-{users}-{layout}.{suffix}", write)
