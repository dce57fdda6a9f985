"""The nearest words in a model's word vectors."""

from profiler.errors import ProfilerError
from profiler.model.model import Model
from profiler.profiling.analysis.words import segmenter_of
from profiler.text.forms import VectorTable


def similar(model: Model, word: str, count: int = 10) -> list[tuple[str, float]]:
    """Words and their cosines with ``word``, nearest first."""
    for view in model.views.values():
        if isinstance(view, VectorTable):
            return view.nearest(segmenter_of(model).spelling(word).strip(), count)
    raise ProfilerError(f"the model's recipe, {model.recipe.name!r}, has no word vectors")
