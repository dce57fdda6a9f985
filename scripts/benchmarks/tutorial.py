"""Training time against the tutorial script as it was published, on jieba.posseg."""

from benchmarks.harness import Bench
from benchmarks.methods import warm_up
from benchmarks.splits import workload


def run(bench: Bench) -> None:
    users = bench.scaled(5000)
    data, folder = workload(bench, users), bench.folder("tutorial")
    warm_up(bench)
    ours = bench.product("train", data, "-o", folder / "profiler.model")
    peer = bench.peer("benchmarks.peers.tutorial", "published", "--train", data, "--model", folder)
    for name, train in {"profiler": ours, "tutorial": peer}.items():
        bench.report.row(
            f"{users:,} workload users",
            {"method": name, "train, s": train.seconds, "train, GB": train.peak_gb},
        )
    bench.report.at_least("train speed / the tutorial's", peer.seconds / ours.seconds, 10)
