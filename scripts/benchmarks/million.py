"""Training's memory with a million users, labelled or not."""

from benchmarks.derived import COPIES, copied_users
from benchmarks.harness import Bench
from benchmarks.methods import warm_up
from benchmarks.process import Run
from benchmarks.splits import WORKLOAD_USERS, workload

FEW_USERS = 2000
FEWEST_USERS = 200  # However small a trial, each class needs some.


def run(bench: Bench) -> None:
    many, users = copied_users(bench), COPIES * bench.scaled(WORKLOAD_USERS)
    few, model = max(bench.scaled(FEW_USERS), FEWEST_USERS), bench.folder("million") / "m.model"
    warm_up(bench)

    def train(labelled: int, unlabelled: int, *arguments: object) -> Run:
        done = bench.product("train", *arguments, "-o", model)
        cells = {"labelled users": labelled, "unlabelled users": unlabelled}
        bench.report.row("`train`", {**cells, "s": done.seconds, "GB": done.peak_gb})
        return done

    train(few, users, workload(bench, few), "--unlabelled", many)
    bench.report.at_most(f"`train` on {users:,} users, GB", train(users, 0, many).peak_gb, 12)
    bench.report.note(
        f"Their file is {many.stat().st_size / 1e9:.2f} GB. Repeated texts make accuracy "
        "meaningless, so none is given, and hold fewer distinct terms than as many real users'."
    )
