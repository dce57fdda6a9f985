"""Learn who users are from what they search and write."""

from typing import TYPE_CHECKING

from profiler.lazy import exports

if TYPE_CHECKING:
    from profiler.errors import ProfilerError as ProfilerError
    from profiler.form import Encoder as Encoder
    from profiler.form import Form as Form
    from profiler.form import Scorer as Scorer
    from profiler.io import read_users as read_users
    from profiler.io import stream_users as stream_users
    from profiler.learn.learner import Learner as Learner
    from profiler.learn.learner import Lesson as Lesson
    from profiler.model.parts import register_learner as register_learner
    from profiler.model.parts import register_view as register_view
    from profiler.model.recipe import Recipe as Recipe
    from profiler.profiling.estimator import Profiler as Profiler
    from profiler.profiling.estimator import load as load
    from profiler.tasks import Task as Task
    from profiler.tasks import check_task as check_task
    from profiler.tasks import get_task as get_task
    from profiler.tasks import register_task as register_task
    from profiler.view import View as View

__version__ = "0.1.0"

_HOMES = {
    "Encoder": ".form",
    "Form": ".form",
    "Learner": ".learn.learner",
    "Lesson": ".learn.learner",
    "Profiler": ".profiling.estimator",
    "ProfilerError": ".errors",
    "Recipe": ".model.recipe",
    "Scorer": ".form",
    "Task": ".tasks",
    "View": ".view",
    "check_task": ".tasks",
    "get_task": ".tasks",
    "load": ".profiling.estimator",
    "read_users": ".io",
    "register_learner": ".model.parts",
    "register_task": ".tasks",
    "register_view": ".model.parts",
    "stream_users": ".io",
}
__all__ = list(_HOMES)
__getattr__ = exports(__name__, _HOMES)
