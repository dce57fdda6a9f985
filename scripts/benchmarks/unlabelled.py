"""What the rest of the training text adds to 500 labels."""

from benchmarks.harness import Bench
from benchmarks.methods import PROFILER, Product, trials
from benchmarks.scores import accuracy, points
from benchmarks.splits import in_fold, read_set, write_split

LABELS = 500
# Topic says little about sentiment, so waimai only shows that no more than noise is lost.
LEAST_POINTS_GAINED = {"thucnews": 3, "shopping": 3, "waimai": -1}


def run(bench: Bench) -> None:
    for name in bench.chosen(LEAST_POINTS_GAINED):
        users = read_set(bench, name)
        test = in_fold(users, 0)
        labelled = users[~test].sample(LABELS, random_state=0)
        split = write_split(bench, f"{name}-{LABELS}", labelled, users[test])
        rest = split.train.with_name("unlabelled.csv")
        users[~test].drop(labelled.index)[["user_id", "text"]].to_csv(rest, index=False)

        methods = [PROFILER, Product("unlabelled", ["--unlabelled", rest])]
        alone, helped = map(accuracy, trials(bench, methods, [split]).values())
        bench.report.row(
            f"Accuracy with {LABELS} labels",
            {"set": name, "labels alone": alone, "with the remaining text": helped},
        )
        gain = points(helped, alone)
        bench.report.at_least(f"{name}: points gained", gain, LEAST_POINTS_GAINED[name])
