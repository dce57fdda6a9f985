"""Training and scoring at the Sogou contest's size, file to file, and the time to start."""

from dataclasses import replace
from statistics import median

from benchmarks.harness import Bench
from benchmarks.methods import FASTTEXT, TFIDF, Method, Product, warm_up
from benchmarks.scores import accuracy, points
from benchmarks.splits import FURTHER_USERS, WORKLOAD_USERS, workload, workload_split

START_UP_REPEATS = 5


def run(bench: Bench) -> None:
    # One pass over a second file of the same size gives both the scoring speed and the accuracy.
    split = workload_split(bench, WORKLOAD_USERS, further_users=WORKLOAD_USERS)
    users, first = len(split.truth), bench.scaled(FURTHER_USERS)
    product = Product(predict_options=())
    methods: list[Method] = [product, FASTTEXT, TFIDF]
    warm_up(bench)

    trials, scores = [], []
    for method in methods:
        trial = method.trial(bench, split, timed=True)
        trials.append(trial)
        scores.append(accuracy([replace(trial, truth=trial.truth[:first])]))
        cells = {
            "train, s": trial.train.seconds,
            "train, GB": trial.train.peak_gb,
            "predict, users/s": users / trial.predict.seconds,
            "predict, GB": trial.predict.peak_gb,
            f"accuracy, {first:,} further users": scores[-1],
            f"accuracy, {users:,} further users": accuracy([trial]),
        }
        bench.report.row(f"{users:,} workload users", {"method": method.name, **cells})
    bench.report.note("The workload is synthetic: accuracy on it only guards the fast path.")

    ours, *peers = trials
    train_ratio = ours.train.seconds / min(peer.train.seconds for peer in peers)
    predict_ratio = min(peer.predict.seconds for peer in peers) / ours.predict.seconds
    bench.report.at_most("train time / the fastest peer's", train_ratio, 0.5)
    bench.report.at_least("points above the best peer", points(scores[0], max(scores[1:])), 0)
    bench.report.at_most("train memory, GB", ours.train.peak_gb, 3)
    bench.report.at_least("predict speed / the fastest peer's", predict_ratio, 3)

    def start_up(*arguments: object) -> float:
        return median(
            bench.product(*arguments, again=True).seconds for _ in range(START_UP_REPEATS)
        )

    model, few = product.model(bench, split), workload(bench, 10, first_user=WORKLOAD_USERS)
    few_seconds = start_up("predict", model, few, "-o", model.with_name("few.csv"))
    bench.report.at_most("`profiler --help`, s", start_up("--help"), 0.2)
    bench.report.at_most("`predict` on 10 users, s", few_seconds, 1.5)
    bench.report.at_most("model file, MB", model.stat().st_size / 1e6, 50)
