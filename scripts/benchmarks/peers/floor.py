"""The floor under scoring: read a file, run ``rjieba.tag`` on every core, and write a table."""

import argparse
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import rjieba

from benchmarks.peers.script import read_users

USERS_A_TASK = 200
READERS: dict[str, Callable[[Path], pd.DataFrame]] = {
    ".TRAIN": lambda path: read_users(path).reset_index()[["user_id", "text"]],
    ".csv": partial(pd.read_csv, engine="pyarrow", keep_default_na=False),
    ".gz": partial(pd.read_csv, engine="pyarrow", keep_default_na=False),
    ".xlsx": partial(pd.read_excel, engine="calamine"),
    ".parquet": pd.read_parquet,
    ".jsonl": partial(pd.read_json, lines=True, engine="pyarrow"),
}


def write(table: pd.DataFrame, path: Path) -> None:
    if path.suffix == ".xlsx":
        plain = {"strings_to_urls": False, "strings_to_formulas": False}
        table.to_excel(path, index=False, engine="xlsxwriter", engine_kwargs={"options": plain})
    elif path.suffix == ".parquet":
        table.to_parquet(path, index=False)
    elif path.suffix == ".jsonl":
        table.to_json(path, orient="records", lines=True, force_ascii=False)
    else:
        table.to_csv(path, index=False)


def users_of(table: pd.DataFrame) -> tuple[Any, list[str]]:
    """Ids and tab-joined texts, from a row a user, a column a text, or a row a text."""
    if "text" not in table:
        rows = table.drop(columns="user_id").to_numpy().tolist()
        return table["user_id"], ["\t".join(filter(None, row)) for row in rows]
    if table["user_id"].is_unique:
        return table["user_id"], table["text"].tolist()
    users = pa.table(table).group_by("user_id").aggregate([("text", "list")])
    return users["user_id"].to_pandas(), ["\t".join(one) for one in users["text_list"].to_pylist()]


def count_words(texts: Sequence[str]) -> list[int]:
    return [len(rjieba.tag(text)) for text in texts]


def main() -> None:
    """Print the seconds of the tagging alone."""
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("threads", type=int)
    arguments = parser.parse_args()

    ids, texts = users_of(READERS[arguments.data.suffix](arguments.data))
    tasks = [texts[first : first + USERS_A_TASK] for first in range(0, len(texts), USERS_A_TASK)]
    start = time.perf_counter()
    with ThreadPoolExecutor(arguments.threads) as pool:  # rjieba releases the GIL.
        counts = [count for task in pool.map(count_words, tasks) for count in task]
    print(time.perf_counter() - start)
    write(pd.DataFrame({"user_id": ids, "words": counts}), arguments.out)


if __name__ == "__main__":
    main()
