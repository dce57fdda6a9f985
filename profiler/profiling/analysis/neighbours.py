"""The words or items whose vectors are nearest to one's."""

from collections.abc import Iterable
from typing import Any

from profiler.errors import ProfilerError, require_choice
from profiler.events.forms import ItemVectorTable
from profiler.io.fields import TEXT, column_of
from profiler.io.ids import clean_id
from profiler.model.model import Model
from profiler.profiling.analysis.titles import with_names
from profiler.profiling.vectors import vector_tables
from profiler.profiling.vocabulary import segmenter_of
from profiler.progress import notices


def similar(
    model: Model,
    word: str,
    count: int = 10,
    field: str | None = None,
    tables: Iterable[Any] = (),
) -> list[dict[str, Any]]:
    """The rows of ``profiler similar``, nearest first. The ``tables`` give items their names.

    Unless a ``field`` is named, an id that is spelt just so comes before a word.
    """
    views = {name: model.views[view] for name, view in vector_tables(model).items()}
    if not views:
        raise ProfilerError(f"the model's recipe, {model.recipe.name!r}, has no word vectors")
    if field is not None:
        named = [name for name in views if field in (name, column_of(name))]
        require_choice("--field", named[0] if named else field, list(views))
        views = {named[0]: views[named[0]]}
    known: dict[str, Any] = dict(sorted(views.items(), key=lambda one: not _has_ids(one[1])))
    spelt = {
        name: clean_id(str(word))
        if _has_ids(view)
        else segmenter_of(model).spelling(str(word)).strip()
        for name, view in known.items()
    }
    found = [name for name, view in known.items() if spelt[name] in view.words]
    if not found and any(map(_has_ids, known.values())):
        raise ProfilerError(
            f"{word!r} has no vector in {' or '.join(known)}: it is rare, or spelt otherwise in "
            "the data"
        )
    field, *others = found or list(known)
    if others := [name for name in others if found and (field != TEXT or _has_ids(known[name]))]:
        notices.info("%r is taken from %s; --field chooses %s", word, field, " or ".join(others))
    nearest = known[field].nearest(spelt[field], count)
    if not _has_ids(known[field]):
        return [{"word": near, "similarity": cosine} for near, cosine in nearest]
    rows = [{"field": field, "item": id, "name": None, "similarity": one} for id, one in nearest]
    with_names(rows, model, tables)
    return rows


def _has_ids(view: object) -> bool:
    return isinstance(view, ItemVectorTable)
