"""The style view."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from profiler.form import Array
from profiler.io.texts import texts_of
from profiler.text.forms import StyleScaler
from profiler.text.masking import mask_users
from profiler.text.stylometry import NAMES, style_features
from profiler.view import View

SAMPLE_USERS = 10_000


class Style(View):
    """How users write: lengths, and shares of spaces, capitals, Latin, digits, links and emoji.

    It also counts punctuation. It reads the texts as written, since normalising hides most of
    these. Only private numbers and addresses are masked, as by `Tokenizer`. In a recipe it is
    ``style``.

    Parameters
    ----------
    column : str, default "text"
        The column of text, in a frame of several columns.

    Examples
    --------
    >>> from profiler.text import Style
    >>> style = Style().fit(["iPhone7 多少钱", "好开心！！"])
    >>> style.transform(["房贷利率"]).shape == (1, len(style.get_feature_names_out()))
    True
    """

    def __init__(self, column: str = "text") -> None:
        self.column = column

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """What each column of the output measures."""
        check_is_fitted(self)
        return np.array(NAMES, object)

    def learn(self, X: Any, y: Any) -> StyleScaler:
        users = texts_of(X, self.column)
        measures = style_features(mask_users(users[:: len(users) // SAMPLE_USERS + 1]))
        spread = np.maximum(measures.std(axis=0), 1e-3)
        return StyleScaler(self.column, measures.mean(axis=0), spread, masks=True)
