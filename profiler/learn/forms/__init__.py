"""The shared forms that learners export to. They score without a training library."""

from profiler.learn.forms.blend import Blend
from profiler.learn.forms.columns import Constant, SideBySide, SomeClasses, side_by_side
from profiler.learn.forms.kernel import Kernel
from profiler.learn.forms.layers import Layers
from profiler.learn.forms.linear import Linear
from profiler.learn.forms.rescaled import Rescaled
from profiler.learn.forms.trees import Trees

__all__ = [
    "Blend",
    "Constant",
    "Kernel",
    "Layers",
    "Linear",
    "Rescaled",
    "SideBySide",
    "SomeClasses",
    "Trees",
    "side_by_side",
]
