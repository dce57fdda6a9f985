"""Marking the copies among a dataset's users."""

from dataclasses import replace

import numpy as np
import pandas as pd

from profiler.form import Array
from profiler.io.fields import TEXT, event_fields, text_fields
from profiler.io.texts import Texts
from profiler.tasks.job import Dataset


def with_copies(data: Dataset) -> Dataset:
    """Fill ``data.groups``. Users of ``data.unlabelled`` who copy another user are left out."""
    if data.groups is not None:
        return data
    groups = _groups(pd.concat([data.inputs, data.unlabelled], ignore_index=True))
    if data.unlabelled is None:
        return replace(data, groups=groups)
    is_first = groups == np.arange(len(groups))
    unlabelled = data.unlabelled[is_first[len(data) :]].reset_index(drop=True)
    return replace(data, groups=groups[: len(data)], unlabelled=unlabelled)


def _groups(inputs: pd.DataFrame) -> Array:
    """For each user, the first row that is a copy by its text or by its events."""
    from profiler.events.copies import copied_events, describes_items
    from profiler.text.copies import connected, copy_groups
    from profiler.text.masking import mask_users

    has_events, texts = bool(event_fields(inputs.columns)), inputs[TEXT].tolist()
    if has_events:
        # Users who bought one book have its title in common, but did not write it.
        columns = text_fields(inputs.columns) or [TEXT]
        written = [name for name in columns if not describes_items(inputs, name)]
        texts = texts if written == columns else Texts.of(inputs[written]).joined
    rows = np.arange(len(inputs))
    # A private number must not decide anything about the model, the folds included.
    groups = copy_groups(mask_users(texts)) if any(texts) else rows
    if not has_events:
        return groups
    return connected(np.r_[np.c_[groups, rows], copied_events(inputs)], len(rows))
