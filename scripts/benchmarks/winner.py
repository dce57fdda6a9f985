"""Accuracy and training time against the method that won the Sogou contest."""

from benchmarks.harness import Bench
from benchmarks.methods import PROFILER, WINNER, Method, trials, warm_up
from benchmarks.scores import accuracy, points
from benchmarks.splits import TEXT_SETS, text_splits, workload_split


def run(bench: Bench) -> None:
    methods: list[Method] = [PROFILER, WINNER]
    warm_up(bench)
    for name in bench.chosen([*TEXT_SETS, "workload"]):
        splits = text_splits(bench, name) if name in TEXT_SETS else [workload_split(bench, 20_000)]
        ours, winner = trials(bench, methods, splits, timed=methods).values()
        our_score, winner_score = accuracy(ours), accuracy(winner)
        our_seconds, winner_seconds = ours[0].train.seconds, winner[0].train.seconds
        bench.report.row(
            "Accuracy, and the time to train once",
            {
                "set": name if name in TEXT_SETS else "20,000 workload users (synthetic)",
                "winner": winner_score,
                "profiler": our_score,
                "winner, s": winner_seconds,
                "profiler, s": our_seconds,
            },
        )
        bench.report.above(f"{name}: points above the winner", points(our_score, winner_score), 0)
        bench.report.at_most(
            f"{name}: train time / the winner's", our_seconds / winner_seconds, 0.2
        )
