"""The views that the Titanic recipes add to the core's."""

from typing import Any

import numpy as np

from profiler import View
from profiler_titanic.forms import Described, Fates, groups_of, names_of


class Passengers(View):
    """Title, role and family, from a passenger's own row."""

    def learn(self, X: Any, y: Any) -> Described:
        return Described()


class GroupFates(View):
    """The fate of a group's other women and boys, who mostly lived or died together.

    A group shares surname, class, fare, port, and ticket but for its last digit.
    """

    uses_labels = True

    def learn(self, X: Any, y: Any) -> Fates:
        groups: dict[str, dict[str, int]] = {}
        survived = np.asarray(y, float).ravel()
        for group, name, lived in zip(groups_of(X), names_of(X), survived, strict=True):
            if group and not np.isnan(lived):
                groups.setdefault(group, {})[name] = int(lived)
        return Fates(groups)
