"""SIGNATE's boxed-lunch files: a row a day, with its menu, events and weather."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from profiler import ProfilerError, notices
from profiler.evaluate import rolling
from profiler.io import Table, read_table, write_table
from profiler.tabular import (
    Range,
    Seen,
    announce_reading,
    as_categories,
    check_inputs,
    date_parser,
    typed_columns,
)
from profiler.tasks import Dataset, Job, Option, Outcome, Submission, Task
from profiler_bento import forms

if TYPE_CHECKING:
    from profiler import Array, Fit, Model, Prediction, Recipe
    from profiler.evaluate import Section, Split

DATE, TARGET = "datetime", "y"
SIGNATE = [DATE, TARGET, "week", "soldout", "name", "kcal", "remarks", "event", "payday"]
SIGNATE += ["weather", "precipitation", "temperature"]
# soldout is known only after the day, so it is never read.
INPUTS = {"name": "text", "event": "category", "weather": "category", "temperature": "number"}
FUN_MENU = "お楽しみメニュー"
#: Days in a period of the backtest, and the fewest that it trains on.
PERIOD, SHORTEST_HISTORY = 20, 10
#: A day with less than this share of the usual sales was closed, or open only for a moment.
CLOSED_SHARE = 0.2
#: The usual sales are the median of this many days around. Below `FEW_SALES`, any count is normal.
USUAL_DAYS, FEW_SALES = 21, 5
#: A history of one season says nothing of the next one's temperatures.
CELSIUS = Range(-30, 40, margin=10)
RECIPES = Path(__file__).with_name("recipes")


class Bento(Task):
    """Forecast daily boxed-lunch sales."""

    name = "bento"
    api_version = 1
    recipes = (RECIPES / "auto.toml", RECIPES / "classic.toml", RECIPES / "network.toml")
    folds = 4
    submission = Submission(header=False)
    options = (
        Option(
            "interval",
            "Add a header, and the range that holds this share of days, such as 0.8.",
            commands=("predict",),
            type="number",
            bounds=(0.01, 0.99),
            metavar="SHARE",
        ),
    )

    def read(self, job: Job) -> Dataset:
        unlabelled = [name for name in SIGNATE if name != TARGET]
        table = read_table(job.source, columns=SIGNATE, layouts=[unlabelled])
        table.require([DATE, *INPUTS, "remarks", "payday", "precipitation"])
        inputs = typed_columns(table, INPUTS).assign(
            date=_dates(table, job),
            fun=table.frame["remarks"].str.contains(FUN_MENU),
            payday=typed_columns(table, {"payday": "number"})["payday"] > 0,
            # "--" is a dry day, and 0 is rain too light to measure.
            rain=~np.isnan(table.numbers("precipitation", missing=["--"])),
        )
        labels = None if job.command == "predict" else _sales(table)
        announce_reading(len(table), DATE, [] if labels is None else [TARGET])
        check_inputs(job.model, inputs)
        data = Dataset(table.frame[DATE], inputs, labels, {TARGET: "number"})
        return data if labels is None else _open_days(data, labels[TARGET])

    def splits(self, data: Dataset, job: Job) -> list[Split]:
        dates = data.inputs["date"]
        if job.command != "cv" and dates.nunique() < 2 * SHORTEST_HISTORY:
            return []
        period = min(PERIOD, max(1, dates.nunique() // (job.folds + 2)))
        return rolling(dates, job.folds, period, least=SHORTEST_HISTORY)

    def fit(self, data: Dataset, recipe: Recipe, job: Job) -> Fit:
        """Keep the backtest's errors, as ratios, for the prediction intervals."""
        fit = super().fit(data, recipe, job)
        errors = np.empty(0)
        if len(fit.rows) and data.labels is not None:
            sold = data.labels[TARGET].to_numpy()[fit.rows]
            errors = np.log1p(sold) - np.log1p(fit.held_out[TARGET].decisions.clip(0))
        extras = {
            "errors": np.sort(np.abs(errors)),
            "seen": _seen(data.inputs),
            "timezone": job.source.timezone,
        }
        return replace(fit, model=replace(fit.model, extras=extras))

    def tabulate(
        self, data: Dataset, predictions: Mapping[str, Prediction], job: Job
    ) -> pd.DataFrame:
        sales = predictions[TARGET].decisions.clip(0)
        columns = {TARGET: np.rint(sales)}
        if job.options["interval"] is not None and job.model is not None:
            low, high = _interval(job.model, sales, job.options["interval"])
            columns |= {f"{TARGET}_low": np.floor(low), f"{TARGET}_high": np.ceil(high)}
        return pd.DataFrame({DATE: data.ids, **{n: one.astype(int) for n, one in columns.items()}})

    def write(self, frames: Iterable[pd.DataFrame], path: Path, job: Job) -> None:
        if job.options["interval"] is None:
            super().write(frames, path, job)
        else:
            write_table(frames, path)

    def sections(self, outcome: Outcome, job: Job) -> Iterable[Section]:
        from profiler.tasks import column_sections

        return column_sections(outcome, job)


def _dates(table: Table, job: Job) -> pd.Series:
    parse = date_parser(job.source.timezone, job.model)
    dates = typed_columns(table, {DATE: "date"}, parse)[DATE]
    if dates.hasnans:
        table.fail(int(dates.isna().argmax()), DATE, "is not a date")
    return dates


def _open_days(data: Dataset, sales: pd.Series) -> Dataset:
    """The days on which the shop was open. The others say nothing of demand."""
    in_order = sales.iloc[np.argsort(data.inputs["date"].to_numpy(), kind="stable")]
    usual = in_order[in_order > 0].rolling(USUAL_DAYS, min_periods=1, center=True).median()
    usual = usual.reindex(in_order.index).ffill().bfill().sort_index()
    closed = ((usual >= FEW_SALES) & (sales < CLOSED_SHARE * usual)).to_numpy()
    if closed.any():
        notices.warning(
            "left out %d of %d days as closed, with next to no sales; the first is %s",
            closed.sum(),
            len(closed),
            pd.Series(data.ids)[closed].iloc[0],
        )
    return data.take(np.flatnonzero(~closed))


def _seen(days: pd.DataFrame) -> Seen:
    in_celsius = CELSIUS.far(days["temperature"].to_numpy()).mean() < 0.5
    events = sorted(set(as_categories(days["event"], by_value=True)))
    return Seen(
        {"temperature": CELSIUS} if in_celsius else {},
        {"event": events, "weather": list(forms.CLOUD)},
        by_value=True,
    )


def _sales(table: Table) -> pd.DataFrame:
    sales = table.numbers(TARGET)
    if len(bad := np.flatnonzero(sales < 0)):
        table.fail(bad[0], TARGET, "is below zero")
    return pd.DataFrame({TARGET: sales})


def _interval(model: Model, sales: Array, share: float) -> tuple[Array, Array]:
    """A conformal interval: the ratio that ``share`` of the backtest's days stayed within."""
    errors = model.extras["errors"]
    rank = int(np.ceil(share * (len(errors) + 1)))
    if rank > len(errors):
        raise ProfilerError(
            f"the model was backtested on {len(errors)} days, too few for --interval {share:g}; "
            "ask for less, or train on a longer history"
        )
    ratio = np.exp(errors[rank - 1])
    return ((sales + 1) / ratio - 1).clip(0), (sales + 1) * ratio - 1
