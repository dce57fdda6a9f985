"""The task: its options, and what each command does with an open log."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from profiler import Model, ProfilerError, Recipe, notices
from profiler.io import Source
from profiler.tasks import Job, Option, Outcome, Scores, Submission, Task
from profiler_tianchi import training
from profiler_tianchi.clock import Clock, clock_of
from profiler_tianchi.days import FEWEST_DAYS, parse_day, parse_days, sale_days, written
from profiler_tianchi.forecast import backtest, decision_of, predict
from profiler_tianchi.log import Log, open_log
from profiler_tianchi.needs import features_of, pairs_of
from profiler_tianchi.reading import read_events, read_items
from profiler_tianchi.scores import TARGET, figures

RECIPES = Path(__file__).with_name("recipes")


class Tianchi(Task):
    """Predict which users will buy which items tomorrow, from a log of their behaviour."""

    name = training.TASK
    api_version = 1
    recipes = tuple(RECIPES / f"{name}.toml" for name in ("auto", "classic", "cart-rule"))
    submission = Submission()
    options = (
        Option(
            "items",
            "Predict and score only the items of this file, and use their geohashes.",
            type="input",
            metavar="FILE",
        ),
        Option(
            "day",
            "The day to predict; nothing from it or later is used. Default: the day after the log.",
            commands=("train", "predict"),
            metavar="DATE",
        ),
        Option(
            "days",
            "Days to backtest, as DATE or FIRST..LAST. Default: the last ones.",
            commands=("evaluate", "cv"),
            repeatable=True,
            metavar="DATES",
        ),
    )

    def run_train(self, recipe: Recipe, job: Job) -> Outcome:
        _check(recipe)
        asked = _asked_day(job)
        with _open(job) as log:
            day = _target_day(log, asked)
            if not recipe.members:
                model = training.rule(recipe)
                days = _last_days(log, job.folds, before=day)
                tally = backtest(log, lambda _: model, days)
                return Outcome(_scores(log, tally) if days else {}, _with_clock(model, log, job))
            model, tally = training.train(log, recipe, day, job.seed, job.jobs)
            sales = [written(one) for one in sale_days(log.purchases.loc[: day - 1])]
            data = {"rows": log.events, "sale_days": sales, **model.summary["data"]}
            _describe(data["training_days"], sales)
            model = replace(model, summary={**model.summary, "data": data})
            return Outcome(_scores(log, tally), _with_clock(model, log, job))

    def run_predict(self, model: Model, job: Job) -> Iterator[pd.DataFrame]:
        job = _in_zone_of(model, job)
        asked = _asked_day(job)
        with _open(job, model) as log:
            day = _target_day(log, asked)
            if decision_of(model).has_seen(day):
                notices.warning(
                    "The model was trained on events of %s or later, so this is no fair test. "
                    "For one, give train the same --day.",
                    written(day),
                )
            pairs = predict(log, model, day)
        notices.info("Predicted %s pairs for %s.", f"{len(pairs):,}", written(day))
        yield pairs

    def run_evaluate(self, model: Model, job: Job) -> Outcome:
        job, decision = _in_zone_of(model, job), decision_of(model)
        asked = parse_days(job.options["days"], "--days", job.source.timezone)
        with _open(job, model) as log:
            unseen = [day for day in _last_days(log) if not decision.has_seen(day)]
            days = _backtest_days(log, asked or unseen, job.folds, model.recipe)
            if any(map(decision.has_seen, days)):
                notices.info(
                    "The model was trained on events up to %s. For each day until then, its recipe "
                    "is trained afresh on the days before.",
                    written(decision.last_day or 0),
                )

            def model_for(day: int) -> Model:
                return _afresh(log, model.recipe, job, day) if decision.has_seen(day) else model

            return Outcome(_scores(log, backtest(log, model_for, days)), model)

    def run_cv(self, recipes: Sequence[Recipe], job: Job) -> list[Outcome]:
        for recipe in recipes:
            _check(recipe)
        asked = parse_days(job.options["days"], "--days", job.source.timezone)
        with _open(job) as log:
            days = _backtest_days(log, asked, job.folds, *recipes)
            tallies = (backtest(log, partial(_afresh, log, one, job), days) for one in recipes)
            return [Outcome(_scores(log, tally)) for tally in tallies]


def _check(recipe: Recipe) -> None:
    """Find a recipe's mistakes before the log is read."""
    pairs_of(recipe)
    features_of(recipe)


def _open(job: Job, model: Model | None = None) -> AbstractContextManager[Log]:
    events = read_events(job.source, assume_utc=model is not None and clock_of(model) is None)
    items = job.options["items"]
    return open_log(events, read_items(items) if items else None, job.jobs, model)


def _with_clock(model: Model, log: Log, job: Job) -> Model:
    clock = Clock(job.source.timezone, log.coverage.usual_hour)
    return replace(model, extras={**model.extras, "clock": clock})


def _in_zone_of(model: Model, job: Job) -> Job:
    """The job with the zone that the model was trained with, unless it gives its own."""
    clock = clock_of(model)
    if clock is None or clock.timezone is None or job.source.timezone:
        return job
    notices.info("Days are those of %s, as in training.", clock.timezone)
    return replace(job, source=Source.of(job.source, timezone=clock.timezone))


def _afresh(log: Log, recipe: Recipe, job: Job, day: int) -> Model:
    if not recipe.members:
        return training.rule(recipe)
    return training.train(log, recipe, day, job.seed, job.jobs)[0]


def _scores(log: Log, tally: pd.DataFrame) -> Scores:
    """A tally's figures, with the cart rule on the same days as the baseline."""
    cart_rule = training.rule(Recipe.from_toml(RECIPES / "cart-rule.toml"))
    baseline = figures(backtest(log, lambda _: cart_rule, list(tally.index)))
    return {TARGET: {**figures(tally), "f1_baseline": baseline["f1"]}}


def _describe(days: Sequence[str], sales: Sequence[str]) -> None:
    notices.info("Learned from %d days, %s to %s.", len(days), days[0], days[-1])
    if left_out := [day for day in sales if day not in days]:
        notices.info("Left out as a sale, with the day before and after: %s.", ", ".join(left_out))


def _asked_day(job: Job) -> int | None:
    day = job.options["day"]
    return None if day is None else parse_day(day, "--day", job.source.timezone)


def _target_day(log: Log, asked: int | None) -> int:
    day = log.coverage.next_day if asked is None else asked
    if day - 1 not in log.coverage.events.index:
        raise ProfilerError(
            f"--day {written(day)} needs events on the day before it; {_extent(log)}"
        )
    return day


def _last_days(log: Log, count: int = 0, before: int | None = None) -> list[int]:
    """The last whole days that follow a whole day; all of them by default."""
    known = log.purchases.index
    return [int(d) for d in known if d - 1 in known and (before is None or d < before)][-count:]


def _backtest_days(log: Log, asked: list[int], folds: int, *recipes: Recipe) -> list[int]:
    possible, known = _last_days(log), log.coverage.events.index
    if absent := [day for day in asked if day not in known or day - 1 not in known]:
        raise ProfilerError(
            f"--days {written(absent[0])} needs events on it and on the day before; {_extent(log)}"
        )
    spent = FEWEST_DAYS - 1 if any(recipe.members for recipe in recipes) else 0
    if not (days := asked or possible[spent:][-folds:]):
        raise ProfilerError(
            f"the log is too short to backtest, which needs {spent + 2} days in a row; "
            f"{_extent(log)}"
        )
    return days


def _extent(log: Log) -> str:
    return f"the log runs from {written(log.first_day)} to {written(log.last_day)}"
