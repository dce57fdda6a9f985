"""Marking the copies among a dataset's users."""

from dataclasses import replace

import numpy as np

from profiler.profiling.inputs import TEXT
from profiler.tasks.job import Dataset


def with_copies(data: Dataset) -> Dataset:
    """Fill ``data.groups``. Users of ``data.unlabelled`` who copy another user are left out."""
    from profiler.text.copies import copy_groups

    if data.groups is not None:
        return data
    if data.unlabelled is None:
        return replace(data, groups=copy_groups(data.inputs[TEXT]))
    groups = copy_groups([*data.inputs[TEXT], *data.unlabelled[TEXT]])
    is_first = groups == np.arange(len(groups))
    unlabelled = data.unlabelled[is_first[len(data) :]].reset_index(drop=True)
    return replace(data, groups=groups[: len(data)], unlabelled=unlabelled)
