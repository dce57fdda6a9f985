"""The plugin contract, the registry of tasks, and the checks that a task must pass."""

from typing import TYPE_CHECKING

from profiler.lazy import exports

if TYPE_CHECKING:
    from profiler.tasks.checks import check_task as check_task
    from profiler.tasks.columns import column_sections as column_sections
    from profiler.tasks.job import Dataset as Dataset
    from profiler.tasks.job import Job as Job
    from profiler.tasks.job import Outcome as Outcome
    from profiler.tasks.job import Scores as Scores
    from profiler.tasks.job import Submission as Submission
    from profiler.tasks.listing import list_plugins as list_plugins
    from profiler.tasks.option import Option as Option
    from profiler.tasks.registry import get_task as get_task
    from profiler.tasks.registry import load_model as load_model
    from profiler.tasks.registry import register_task as register_task
    from profiler.tasks.task import Task as Task

_HOMES = {
    "Dataset": ".job",
    "Job": ".job",
    "Option": ".option",
    "Outcome": ".job",
    "Scores": ".job",
    "Submission": ".job",
    "Task": ".task",
    "check_task": ".checks",
    "column_sections": ".columns",
    "get_task": ".registry",
    "list_plugins": ".listing",
    "load_model": ".registry",
    "register_task": ".registry",
}
__all__ = list(_HOMES)
__getattr__ = exports(__name__, _HOMES)
