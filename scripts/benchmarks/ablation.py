"""What each part of the default recipe is worth: accuracy when it is taken out or changed."""

import re
from collections.abc import Iterator
from dataclasses import replace
from statistics import mean

from benchmarks.harness import Bench
from benchmarks.methods import PROFILER, Product, trials
from benchmarks.scores import accuracy, points
from benchmarks.splits import TEXT_SETS, text_splits
from profiler import Recipe, get_task

NO_FILTER = {"pos": [], "min_length": 1}
TUTORIAL_FILTER = {"pos": ["n", "v", "j", "eng"], "min_length": 2}


def with_view_options(recipe: Recipe, kind: str, options: dict[str, object]) -> Recipe:
    views = {
        name: {**view, **options} if view["kind"] == kind else view
        for name, view in recipe.views.items()
    }
    return replace(recipe, views=views)


def without_view(recipe: Recipe, kind: str) -> Recipe:
    """Members that read several views keep their others."""
    views = {name: view for name, view in recipe.views.items() if view["kind"] != kind}
    members = {
        name: {**member, "views": kept}
        for name, member in recipe.members.items()
        if (kept := [view for view in member["views"] if view in views])
    }
    return replace(recipe, views=views, members=members)


def variants(auto: Recipe) -> Iterator[tuple[str, Recipe]]:
    yield "no POS filter on word2vec", with_view_options(auto, "vectors", NO_FILTER)
    yield "the POS filter on every view", with_view_options(auto, "tokens", TUTORIAL_FILTER)
    yield "without word2vec", without_view(auto, "vectors")
    # Self-training members join only with unlabelled users, which another section measures.
    for dropped in [name for name in auto.members if not name.endswith("self-training")]:
        members = {name: member for name, member in auto.members.items() if name != dropped}
        yield f"without {dropped}", replace(auto, members=members)
    stack = {"kind": "blend", **(auto.stack or {}), "across_targets": False}
    yield "each target stacked alone", replace(auto, stack=stack)
    yield "over-sampled", replace(auto, resample="over")


def run(bench: Bench) -> None:
    methods = {}
    for title, recipe in variants(get_task("users").named_recipes()["auto"]):
        path = bench.folder("ablation") / (re.sub(r"\W+", "-", title) + ".toml")
        path.write_text(recipe.to_toml(), "utf-8")
        methods[title] = Product(path.stem, ["--recipe", path])

    table = "Accuracy of the default recipe, and points gained by each change to it"
    scores = {}
    for name in bench.chosen(TEXT_SETS):
        done = trials(bench, [PROFILER, *methods.values()], text_splits(bench, name))
        scores[name] = {method: accuracy(folds) for method, folds in done.items()}
    if scores:
        default = {name: scores[name][PROFILER.name] for name in scores}
        bench.report.row(table, {"recipe": "auto", **default, "mean": mean(default.values())})
        for title, method in methods.items():
            gains = {name: points(scores[name][method.name], default[name]) for name in scores}
            gains["mean"] = mean(gains.values())
            bench.report.row(table, {"recipe": title} | {n: f"{g:+.1f}" for n, g in gains.items()})
