"""Whether the probabilities can be trusted, on the sets large enough to tell, resampled or not."""

from benchmarks.harness import Bench
from benchmarks.methods import PROFILER, Product, trials
from benchmarks.scores import accuracy, calibration_errors
from benchmarks.splits import LARGE_SETS, text_splits

METHODS = [
    PROFILER,
    *(Product(f"resample {how}", ["--resample", how]) for how in ["over", "under", "smote"]),
]


def run(bench: Bench) -> None:
    for name in bench.chosen(LARGE_SETS):
        done = trials(bench, METHODS, text_splits(bench, name))
        errors = {method: max(calibration_errors(folds).values()) for method, folds in done.items()}
        scores = {method: accuracy(folds) for method, folds in done.items()}
        bench.report.row("Expected calibration error, worst target", {"set": name, **errors})
        bench.report.row("Accuracy", {"set": name, **scores})
        bench.report.at_most(f"{name}: calibration error, worst", max(errors.values()), 0.03)
