"""Log sales as a Gaussian process: a sum of effects, each a way in which two days are alike."""

import unicodedata
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from profiler import Array, Encoder, Scorer

#: The features of the days, by name, that the effects are computed from.
Days = dict[str, Array]

#: How far each effect is expected to move log sales, before any are seen.
EFFECTS = {
    "trend": 1.0,
    "level": 0.1,
    "run": 0.04,
    "weekday": 0.08,
    "weekday drift": 0.06,
    "fun menu": 0.4,
    "calendar": 0.05,
    "sky": 0.08,
    "temperature": 0.1,
    "menu": 0.08,
}
# The time scales, in days, of the opening trend, the level, short runs and the weekly pattern.
TREND_DAYS, LEVEL_DAYS, RUN_DAYS, PATTERN_DAYS = 180, 60, 4, 90
#: Degrees within which two days feel alike.
WARMTH = 8
CLOUD = {"快晴": 0.0, "晴れ": 0.25, "晴": 0.25, "薄曇": 0.5, "曇": 0.75, "曇り": 0.75}
CLOUD |= dict.fromkeys(["雨", "雪", "雷電"], 1.0)


@dataclass(frozen=True, eq=False)
class Reader(Encoder, kind="bento.reader"):
    """Turns the task's rows into `Days`."""

    first_day: str
    usual_temperature: float
    events: list[str]
    #: The letters and pairs of letters in the menus, each with its inverse document frequency.
    grams: dict[str, float]

    def transform(self, rows: Any) -> Days:
        names = [unicodedata.normalize("NFKC", name) for name in rows["name"]]
        curry = np.array(["カレー" in name for name in names], bool)
        days = {
            "day": (rows["date"] - pd.Timestamp(self.first_day)).dt.days,
            "weekday": rows["date"].dt.day_of_week,
            "fun menu": np.c_[rows["fun"], rows["fun"] * curry],
            "calendar": np.c_[(rows["payday"], *(rows["event"] == one for one in self.events))],
            "sky": np.c_[[CLOUD.get(one, 0.5) for one in rows["weather"]], rows["rain"]],
            "temperature": rows["temperature"].fillna(self.usual_temperature),
            "menu": self._menus(rows["name"]),
        }
        return {name: np.asarray(values, np.float64) for name, values in days.items()}

    def _menus(self, names: pd.Series) -> Array:
        position = {gram: column for column, gram in enumerate(self.grams)}
        rarest = max(self.grams.values(), default=1.0)
        menus = np.zeros((len(names), len(position)))
        for row, grams in enumerate(map(grams_of, names)):
            length = np.linalg.norm([self.grams.get(gram, rarest) for gram in grams])
            for gram in filter(position.__contains__, grams):
                menus[row, position[gram]] = self.grams[gram] / length
        return menus


@dataclass(frozen=True, eq=False)
class Process(Scorer, kind="bento.process"):
    """A day's log sales are a weighted sum of its likeness to each day trained on."""

    reader: Reader
    days: Days
    weights: Array
    #: The standard deviation of each effect.
    sizes: dict[str, float]
    mean: float

    def __post_init__(self) -> None:
        lengths = {len(values) for values in self.days.values()}
        self.require(lengths == {len(self.weights)}, "weights do not match days")
        self.require(self.sizes.keys() == EFFECTS.keys(), "unknown effects")

    def scores(self, features: Any) -> Array:
        alike = likeness(self.reader.transform(features), self.days)
        covariance = 1 + sum(size**2 * alike[name] for name, size in self.sizes.items())
        return np.asarray(np.expm1(self.mean + covariance @ self.weights).clip(0)[:, None])


def likeness(some: Days, others: Days) -> dict[str, Array]:
    """For each effect, the kernel between two sets of days."""

    def apart(name: str) -> Array:
        return np.asarray(np.abs(some[name][:, None] - others[name]))

    days, same_weekday = apart("day"), apart("weekday") == 0
    novelty = [np.exp(-one["day"].clip(0) / TREND_DAYS) for one in (some, others)]
    return {
        "trend": np.outer(*novelty),
        "level": np.exp(-days / LEVEL_DAYS),
        "run": np.exp(-days / RUN_DAYS),
        "weekday": same_weekday.astype(float),
        "weekday drift": same_weekday * np.exp(-days / PATTERN_DAYS),
        "temperature": np.exp(-((apart("temperature") / WARMTH) ** 2) / 2),
        **{name: some[name] @ others[name].T for name in ("fun menu", "calendar", "sky", "menu")},
    }


def grams_of(menu: str) -> list[str]:
    """A menu's letters and pairs of letters: its words have no spaces, and many spellings."""
    menu = unicodedata.normalize("NFKC", menu)
    return sorted({menu[start : start + size] for size in (1, 2) for start in range(len(menu))})
