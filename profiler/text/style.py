"""The style view."""

from typing import Any

import numpy as np

from profiler.io.texts import texts_of
from profiler.text.forms import Habits
from profiler.text.habits import habits
from profiler.view import View

SAMPLE_USERS = 10_000


class Style(View):
    """Lengths, and shares of spaces, capitals, Latin, digits, links, punctuation and emoji.

    It reads the texts as written, since normalising hides most of these.
    """

    def __init__(self, column: str = "text") -> None:
        self.column = column

    def learn(self, X: Any, y: Any) -> Habits:
        users = texts_of(X, self.column)
        measures = habits(users[:: len(users) // SAMPLE_USERS + 1])
        return Habits(self.column, measures.mean(axis=0), np.maximum(measures.std(axis=0), 1e-3))
