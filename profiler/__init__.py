"""Learn who users are from what they search and write."""

from typing import TYPE_CHECKING

from profiler.lazy import exports

if TYPE_CHECKING:
    from profiler.errors import ProfilerError as ProfilerError
    from profiler.form import Array as Array
    from profiler.form import Encoder as Encoder
    from profiler.form import Form as Form
    from profiler.form import Scorer as Scorer
    from profiler.io import read_users as read_users
    from profiler.io import stream_users as stream_users
    from profiler.learn.learner import Learner as Learner
    from profiler.learn.learner import Lesson as Lesson
    from profiler.learn.targets import Prediction as Prediction
    from profiler.model.engine import Fit as Fit
    from profiler.model.model import Model as Model
    from profiler.model.parts import register_learner as register_learner
    from profiler.model.parts import register_view as register_view
    from profiler.model.recipe import Recipe as Recipe
    from profiler.profiling.analysis.files import audience as audience
    from profiler.profiling.analysis.files import audit as audit
    from profiler.profiling.analysis.inspection import inspect as inspect
    from profiler.profiling.estimator import Profiler as Profiler
    from profiler.profiling.estimator import load as load
    from profiler.progress import notices as notices
    from profiler.tasks import Task as Task
    from profiler.tasks import check_task as check_task
    from profiler.tasks import get_task as get_task
    from profiler.tasks import register_task as register_task
    from profiler.view import View as View

__version__ = "0.1.0"

_HOMES = {
    "Array": ".form",
    "Encoder": ".form",
    "Fit": ".model.engine",
    "Form": ".form",
    "Learner": ".learn.learner",
    "Lesson": ".learn.learner",
    "Model": ".model.model",
    "Prediction": ".learn.targets",
    "Profiler": ".profiling.estimator",
    "ProfilerError": ".errors",
    "Recipe": ".model.recipe",
    "Scorer": ".form",
    "Task": ".tasks",
    "View": ".view",
    "audience": ".profiling.analysis.files",
    "audit": ".profiling.analysis.files",
    "check_task": ".tasks",
    "get_task": ".tasks",
    "inspect": ".profiling.analysis.inspection",
    "load": ".profiling.estimator",
    "notices": ".progress",
    "read_users": ".io",
    "register_learner": ".model.parts",
    "register_task": ".tasks",
    "register_view": ".model.parts",
    "stream_users": ".io",
}
__all__ = list(_HOMES)
__getattr__ = exports(__name__, _HOMES)
