"""Scoring on one machine: memory and time as the input grows, on more cores, and by the floor."""

from pathlib import Path

from benchmarks.derived import COPIES, copied_users, further_users, long_log, misplaced_users
from benchmarks.harness import CORES, Bench
from benchmarks.methods import warm_up, workload_model
from benchmarks.process import Run
from benchmarks.splits import WORKLOAD_USERS

LOG_ROWS = 50_000_000
MEMORY_GB = 1.5
LINEAR = 1.1  # A user may take a tenth longer in the large file, as timings vary by that much.


def run(bench: Bench) -> None:
    warm_up(bench)
    model = workload_model(bench)
    _cores_and_floor(bench, model)
    _growth(bench, model, "predict", "-o", model.with_suffix(".csv"))
    _log(bench, model)
    _growth(bench, model, "audience")
    _audience_of_log(bench, model)


def _cores_and_floor(bench: Bench, model: Path) -> None:
    data, users = further_users(bench), bench.scaled(WORKLOAD_USERS)

    def seconds(jobs: int) -> float:
        # With no option, it is a command that the speed section has timed already.
        option = [] if jobs == CORES else ["--jobs", jobs]
        return bench.product(
            "predict", model, data, "-o", model.with_suffix(".csv"), *option
        ).seconds

    one, two = seconds(1), seconds(2)
    outputs = [bench.folder("scale") / f"side-{side}.csv" for side in "ab"]
    pair = bench.together(
        lambda out: bench.product("predict", model, data, "-o", out, "--jobs", 1).seconds, outputs
    )
    floor = bench.peer("benchmarks.peers.floor", data, bench.folder("scale") / "floor.csv", 2)
    tagging = float(floor.stdout)
    for what, taken in {
        "`predict`, 1 core": one,
        "`predict`, 2 cores": two,
        "half of two separate 1-core runs at once: the most that the machine gives": max(pair) / 2,
        "reading, `rjieba.tag` and writing, 2 cores": floor.seconds,
        "`rjieba.tag` alone, on texts in memory, 2 cores": tagging,
    }.items():
        bench.report.row(f"{users:,} users", {"what": what, "s": taken, "users/s": users / taken})
    bench.report.at_least("`predict`, speed on two cores / on one", one / two, 1.7)
    bench.report.at_most("`predict`, time / that of `rjieba.tag` alone", two / tagging, 2)


def _growth(bench: Bench, model: Path, command: str, *options: object) -> None:
    users = bench.scaled(WORKLOAD_USERS)
    small = bench.product(command, model, further_users(bench), *options)
    _row(bench, command, "a line a user", users, small)
    large = bench.product(command, model, copied_users(bench), *options)
    _row(bench, command, "a line a user", COPIES * users, large)
    what = f"`{command}` on {COPIES * users:,} users"
    bench.report.at_most(f"{what}, GB", large.peak_gb, MEMORY_GB)
    bench.report.at_most(f"{what}, memory / on {users:,}", large.peak_gb / small.peak_gb, 1.3)
    bench.report.at_most(
        f"{what}, time / on {users:,}", large.seconds / small.seconds, COPIES * LINEAR
    )


def _log(bench: Bench, model: Path) -> None:
    rows, tags = bench.scaled(LOG_ROWS), bench.folder("scale") / "log.csv"
    log, ids = long_log(bench, rows)
    scored = bench.product("predict", model, log, "-o", tags)
    _row(bench, "predict", f"{rows:,} unsorted rows", len(ids), scored)
    bench.report.at_most(f"`predict` on {rows:,} rows, GB", scored.peak_gb, MEMORY_GB)
    bench.report.at_most(
        "users of the log lost, repeated or made up", misplaced_users(tags, ids), 0
    )


def _audience_of_log(bench: Bench, model: Path) -> None:
    rows = bench.scaled(LOG_ROWS)
    log, ids = long_log(bench, rows)
    sized = bench.product("audience", model, log)
    _row(bench, "audience", f"{rows:,} unsorted rows", len(ids), sized)
    bench.report.at_most(f"`audience` on {rows:,} rows, GB", sized.peak_gb, MEMORY_GB)


def _row(bench: Bench, command: str, layout: str, users: int, done: Run) -> None:
    cells = {"users": users, "s": done.seconds, "users/s": users / done.seconds, "GB": done.peak_gb}
    bench.report.row("As the input grows", {"command": f"`{command}`", "input": layout, **cells})
