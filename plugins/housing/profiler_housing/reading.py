"""The census file, its copy with a header, and scikit-learn's averages, as one set of columns."""

from math import ceil, floor

import numpy as np
import pandas as pd

from profiler import Array
from profiler.io import Table, read_table
from profiler.tabular import Range, Seen, announce_reading, check_inputs, typed_columns
from profiler.tasks import Dataset, Job

TARGET = "median_house_value"
CENSUS = ["longitude", "latitude", "housing_median_age", "total_rooms", "total_bedrooms"]
CENSUS += ["population", "households", "median_income"]
AVERAGES = ["MedInc", "HouseAge", "AveRooms", "AveBedrms", "AveOccup"]
TARGET_NAMES = [TARGET, "MedHouseVal", "target"]
DEGREES = {"longitude": 180, "latitude": 90}
#: Degrees beyond the training blocks at which a place is another region: about California's length.
REGION_DEGREES = 10
#: The census gives income in units of $10,000, and caps it at this.
TOP_INCOME = 15


def read_blocks(job: Job) -> Dataset:
    """Read any of the layouts. A file with no header is in the census file's order."""
    others = [*CENSUS, *AVERAGES, *TARGET_NAMES, "id"]
    table = read_table(job.source, columns=[*CENSUS, TARGET], layouts=[CENSUS, others])
    inputs = _from_averages(table) if "MedInc" in table else _columns(table, CENSUS)
    ids = table.frame["id"] if "id" in table else range(len(table))
    target = next((name for name in TARGET_NAMES if name in table), TARGET)
    values = None if job.command == "predict" else _numbers(table, target)
    announce_reading(
        len(table), "id" if "id" in table else None, [] if values is None else [target]
    )
    check_inputs(job.model, inputs)
    if values is None:
        return Dataset(ids, inputs)
    unit = _per_100k(values)
    if job.model is not None:
        values, unit = values / unit * job.model.extras["per_100k"], job.model.extras["per_100k"]
    labels = pd.DataFrame({TARGET: values})
    return Dataset(ids, inputs, labels, {TARGET: "number"}, record={"per_100k": unit})


def seen_in(blocks: pd.DataFrame) -> Seen:
    """The ranges to check new blocks by. Those of place and income are tighter than the usual."""
    ranges = Seen.of(blocks).ranges
    for name in DEGREES:
        if len(degrees := blocks[name].dropna()):
            ranges[name] = Range(floor(degrees.min()), ceil(degrees.max()), margin=REGION_DEGREES)
    if (income := blocks["median_income"]).median() <= TOP_INCOME:
        ranges["median_income"] = Range(0, max(TOP_INCOME, ceil(income.quantile(0.99))), growth=2)
    return Seen(ranges)


def _per_100k(values: Array) -> int:
    """What $100,000 is written as: in dollars, in thousands, or as 1."""
    typical = pd.Series(values).median()
    return 100_000 if typical > 5_000 else 100 if typical > 14 else 1


def _from_averages(table: Table) -> pd.DataFrame:
    given = _columns(table, [*AVERAGES, "population", *DEGREES])
    households = given["population"] / given["AveOccup"].replace(0, np.nan)
    return given.assign(
        housing_median_age=given["HouseAge"],
        total_rooms=given["AveRooms"] * households,
        total_bedrooms=given["AveBedrms"] * households,
        households=households,
        median_income=given["MedInc"],
    )[CENSUS].round(6)


def _columns(table: Table, names: list[str]) -> pd.DataFrame:
    table.require(names)
    return pd.DataFrame({name: _numbers(table, name) for name in names})


def _numbers(table: Table, name: str) -> Array:
    numbers: Array = typed_columns(table, {name: "number"})[name].to_numpy()
    impossible = np.abs(numbers) > DEGREES[name] if name in DEGREES else numbers < 0
    if impossible.any():
        reason = "is out of range; a file with no header must be in the order " + ", ".join(CENSUS)
        table.fail(int(impossible.argmax()), name, reason)
    return numbers
