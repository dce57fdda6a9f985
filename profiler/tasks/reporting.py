"""The report of ``train``, ``evaluate`` and ``cv``."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from profiler import __version__
from profiler.evaluate import plots
from profiler.evaluate.language import say
from profiler.evaluate.report import Section, Table, write_report
from profiler.evaluate.sections import headline_section, target_section
from profiler.evaluate.tables import side_by_side
from profiler.form import Scorer
from profiler.learn.forms import Layers, SideBySide, SomeClasses
from profiler.model.model import Model
from profiler.progress import notices, step
from profiler.tasks.job import Job, Outcome

OwnSections = Callable[[Outcome, Job], Iterable[Section]]

TITLES = {
    "train": ("Training report", "训练报告"),
    "evaluate": ("Evaluation report", "评估报告"),
    "cv": ("Cross-validation report", "交叉验证报告"),
}


def report_outcomes(
    task: str, outcomes: Mapping[str, Outcome], own: OwnSections, job: Job, path: Path
) -> None:
    """Write one page about the outcome of each recipe, with the task's ``own`` sections."""
    save_report(task, TITLES[job.command], _sections(outcomes, own, job), job, path)


def save_report(
    task: str, titles: tuple[str, str], sections: Iterable[Section], job: Job, path: Path
) -> None:
    """Write a page that names the job's data. ``titles`` are in English and Chinese."""
    subtitle = say(
        job.lang,
        "Task: {task} · Data: {data} · profiler {version}",
        "任务：{task} · 数据：{data} · profiler {version}",
        task=task,
        data=", ".join(place.name for place in job.source.locations),
        version=__version__,
    )
    with step("Drawing the report"):
        write_report(path, say(job.lang, *titles), sections, lang=job.lang, subtitle=subtitle)
    notices.info("Saved %s", path)


def _sections(outcomes: Mapping[str, Outcome], own: OwnSections, job: Job) -> Iterator[Section]:
    scores = {recipe: outcome.scores for recipe, outcome in outcomes.items()}
    yield headline_section(side_by_side(scores), job.lang)
    for recipe, outcome in outcomes.items():
        for section in (*_of_outcome(outcome, job), *own(outcome, job)):
            several = len(outcomes) > 1
            yield replace(section, title=f"{recipe}: {section.title}") if several else section


def _of_outcome(outcome: Outcome, job: Job) -> Iterator[Section]:
    labels = outcome.data.labels if outcome.data else None
    for name, figures in outcome.scores.items():
        truth = None if labels is None else labels.get(name)
        yield target_section(name, figures, truth, outcome.predictions.get(name), job.lang)
    if job.command == "train" and outcome.model:
        yield _members(outcome.model, job.lang)


def _members(model: Model, lang: str) -> Section:
    rows = model.summary.get("members")
    losses = [
        plots.training_loss(history["training"], history.get("validation", ()), of=name, lang=lang)
        for name, member in model.members.items()
        for history in _histories(member.scorer)
    ]
    return Section(say(lang, "Members", "成员模型"), [*([Table(rows)] if rows else []), *losses])


def _histories(scorer: Scorer) -> Iterator[dict[str, list[float]]]:
    if isinstance(scorer, SideBySide):
        for one in scorer.scorers:
            yield from _histories(one)
    elif isinstance(scorer, SomeClasses):
        yield from _histories(scorer.scorer)
    elif isinstance(scorer, Layers) and "training" in scorer.history:
        yield scorer.history
