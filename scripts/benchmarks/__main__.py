"""Measure the product beside its peers: whole processes, on the same cores, in the same run."""

import argparse
import sys
import traceback
from importlib import import_module
from pathlib import Path

from benchmarks.harness import ROOT, Bench

# A section is a module of this package with a function run(bench). They run in this order.
SECTIONS = {
    "speed": "train and predict on the workload, against fastText and TF-IDF; start-up",
    "serve": "latency and a minute of load over HTTP, on the model that speed trains",
    "spark": "users a second a core on Spark, against predict, on the model that speed trains",
    "scale": "predict and audience on a million users and a long log; two cores; the floor",
    "paths": "other shapes, formats and commands, the library, plugins and the first run",
    "million": "the memory of train with a million users, labelled or not",
    "tutorial": "train on 5,000 workload users, against the tutorial script",
    "accuracy": "the real text sets, against four peers; train time against the n-gram SVM",
    "winner": "the real text sets and 20,000 workload users, against the Sogou winner's method",
    "calibration": "calibration error, with and without resampling (not timed)",
    "imbalance": "a class cut to 1%, against class weights and SMOTE (not timed)",
    "unlabelled": "500 labels, with and without the remaining text (not timed)",
    "ablation": "the default recipe with each part taken out (not timed)",
    "analysis": "evidence, --min-precision, audience shares and the audit (not timed)",
    "events": "the real behaviour logs, against ids + LR and aggregates + LightGBM",
    "events_scale": "the memory of predict on 50 million unsorted events with a join",
    "tabular": "the Titanic, bento, housing and table plugins",
    "tianchi": "the Tianchi plugin",
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/benchmark",
        description=__doc__,
        epilog="sections:\n" + "\n".join(f"  {name:12} {what}" for name, what in SECTIONS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("sections", nargs="*", metavar="SECTION", help="default: all of them")
    parser.add_argument(
        "--data",
        type=Path,
        default=ROOT.parent / "shared" / "data",
        help="the folder of real data sets, with make_workload.py beside it "
        "(default: ../shared/data)",
    )
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        dest="sets",
        metavar="NAME",
        help="run on this data set only; may be repeated",
    )
    parser.add_argument(
        "--scale", type=float, default=1.0, help="shrink the generated workloads, for a trial"
    )
    parser.add_argument(
        "--reuse-peers",
        action="store_true",
        help="take peers' results from earlier runs while tuning; the output says so",
    )
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.sections if name not in SECTIONS]:
        parser.error(f"no section {unknown[0]!r}; choose from {', '.join(SECTIONS)}")
    if not arguments.data.is_dir():
        parser.error(f"no data in {arguments.data}; corpora/README.md says where to get it")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    bench = Bench(arguments.data.resolve(), arguments.sets, arguments.scale, arguments.reuse_peers)
    failed = False
    for name in SECTIONS:
        if name in arguments.sections or not arguments.sections:
            with bench.report.section(name):
                try:
                    import_module(f"benchmarks.{name}").run(bench)
                except Exception:  # A run is long: one broken section must not cost the others.
                    traceback.print_exc()
                    bench.report.note("**This section failed, and its figures are incomplete.**")
                    failed = True
    print(f"Figures are in {bench.report.path}", file=sys.stderr)
    return int(failed)


sys.exit(main())
