"""Choosing the tokeniser that ``profiler tokenize`` shows."""

from dataclasses import replace
from pathlib import Path

from profiler.errors import ProfilerError
from profiler.io.fields import event_fields
from profiler.model.recipe import build_part
from profiler.profiling.task import UserProfiling
from profiler.profiling.vocabulary import segmenter_of
from profiler.tasks.task import load_model
from profiler.text.segmenter import Segmenter
from profiler.text.tokenizer import Tokenizer, tag_list, word_list


def choose_segmenter(
    model: Path | None,
    recipe: str | None,
    user_dict: Path | None,
    stop_words: Path | None,
    pos: str | None,
) -> Segmenter:
    """That of the model or the recipe, with the options that are given."""
    if model and recipe:
        raise ProfilerError("give --model or --recipe, not both")
    if model:
        opened = load_model(model)
        has_tokeniser = any(isinstance(view, Segmenter) for view in opened.views.values())
        if not has_tokeniser and (fields := event_fields(opened.extras.get("fields", ()))):
            raise ProfilerError(
                f"{model} has no tokeniser: it learned from {', '.join(fields)}, and not from "
                "words; leave out --model to see the default tokeniser"
            )
        segmenter = segmenter_of(opened)
    else:
        views = UserProfiling().choose_recipe(recipe).views.values()
        settings = next((view for view in views if view["kind"] == "tokens"), {})
        segmenter = build_part(Tokenizer, "tokens", settings).learn([], None)
    segmenter = replace(
        segmenter,
        user_words=word_list(user_dict) if user_dict else segmenter.user_words,
        stop_words=word_list(stop_words) if stop_words else segmenter.stop_words,
        pos=segmenter.pos if pos is None else tag_list(pos),
    )
    segmenter.require_tags(segmenter.pos)
    return segmenter
