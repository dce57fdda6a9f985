"""Marking the copies among a dataset's users."""

from dataclasses import replace

import numpy as np

from profiler.profiling.inputs import TEXT
from profiler.tasks.job import Dataset


def with_copies(data: Dataset) -> Dataset:
    """Fill ``data.groups``. Users of ``data.unlabelled`` who copy another user are left out."""
    from profiler.text.copies import copy_groups
    from profiler.text.masking import mask_users

    if data.groups is not None:
        return data
    more = [] if data.unlabelled is None else data.unlabelled[TEXT]
    # A private number must not decide anything about the model, the folds included.
    groups = copy_groups(mask_users([*data.inputs[TEXT], *more]))
    if data.unlabelled is None:
        return replace(data, groups=groups)
    is_first = groups == np.arange(len(groups))
    unlabelled = data.unlabelled[is_first[len(data) :]].reset_index(drop=True)
    return replace(data, groups=groups[: len(data)], unlabelled=unlabelled)
