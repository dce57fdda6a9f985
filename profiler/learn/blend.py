"""Fitting the default stack, which has few enough parameters to be steady on a hundred rows."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize

from profiler.form import Array
from profiler.learn.forms import Blend, Linear
from profiler.learn.forms.blend import evidence
from profiler.learn.heads import Heads, log_probabilities

Loss = Callable[[Array], tuple[float, Array]]

# Noise earns a member up to about this share of the weight. With none, it need not be scored.
NEGLIGIBLE_SHARE = 0.025


class Blender:
    """Fits a `Blend` by penalised likelihood, which also calibrates it.

    Each head gets one non-negative weight a member. The correction then reads every head's sum, or
    only its own head's without ``across_targets``. Penalties are on standardised scores, and do
    not grow with the rows: with few rows the blend stays near a plain vote, with no correction.
    """

    def __init__(
        self, penalty: float = 4.0, correction_penalty: float = 50.0, across_targets: bool = True
    ) -> None:
        self.penalty = penalty
        self.correction_penalty = correction_penalty
        self.across_targets = across_targets

    def fit(self, scores: Array, codes: Array, heads: Heads) -> Blend:
        """Fit on held-out ``scores`` (rows x members x score columns) and the heads' labels."""
        weights, bias = np.zeros(scores.shape[1:]), np.zeros(heads.width)
        known = ~np.isnan(codes)
        for head, (classes, columns) in enumerate(heads):
            rows = known[:, head]
            if rows.any():
                own = scores[rows, :, columns], codes[rows, head], classes
                weights[:, columns], bias[columns] = self._weigh(*own)
        summed = np.einsum("rmc,mc->rc", scores, weights) + bias
        clues = evidence(heads, summed)
        sample = clues if len(clues) else np.zeros((1, clues.shape[1]))
        centre, spread = sample.mean(axis=0), _nonzero(sample.std(axis=0))
        clues = ((clues - centre) / spread).astype(np.float32)
        correction = np.zeros((clues.shape[1], heads.width))
        for head, (classes, columns) in enumerate(heads):
            rows, read = known[:, head], np.full((2, heads.width), self.across_targets)
            read[:, columns] = True
            if rows.any():
                fitted = self._correct(
                    clues[rows][:, read.ravel()], summed[rows, columns], codes[rows, head], classes
                )
                correction[read.ravel(), columns] = fitted
        correction /= spread[:, None]
        return Blend(heads.classes, weights, bias, Linear(correction, -centre @ correction))

    def _weigh(self, scores: Array, y: Array, classes: int) -> tuple[Array, Array]:
        members, width = scores.shape[1:]
        centre = scores.mean(axis=0)
        centred = scores - centre
        if width > 1:
            centred -= centred.mean(axis=2, keepdims=True)
        spread = _nonzero(np.sqrt((centred**2).mean(axis=(0, 2))))
        table = (centred / spread[:, None]).transpose(1, 0, 2).reshape(members, -1)
        prior, unit = _prior(y, classes)
        loss = _loss(y, classes, prior, unit)

        def objective(parameters: Array) -> tuple[float, Array]:
            weights, shift = parameters[:members], parameters[members:]
            value, slope = loss((weights @ table).reshape(-1, width) + shift)
            penalties = np.r_[self.penalty * weights, shift]
            gradient = np.r_[table @ slope.ravel(), slope.sum(axis=0)] + penalties
            return value + float(parameters @ penalties) / 2, gradient

        found = _minimise(objective, members + width, non_negative=members)
        found[:members] *= (
            found[:members] >= min(NEGLIGIBLE_SHARE, 0.5 / members) * found[:members].sum()
        )
        weights = (found[:members] / spread * unit)[:, None]
        return weights, prior + found[members:] * unit - (weights * centre).sum(axis=0)

    def _correct(self, clues: Array, summed: Array, y: Array, classes: int) -> Array:
        unit = 1.0 if classes else float(_nonzero((y - summed[:, 0]).std()))
        loss = _loss(y, classes, summed, unit)

        def objective(parameters: Array) -> tuple[float, Array]:
            value, slope = loss(clues @ parameters.reshape(clues.shape[1], -1).astype(np.float32))
            penalties = self.correction_penalty * parameters
            gradient = (clues.T @ slope.astype(np.float32)).ravel() + penalties
            return value + float(parameters @ penalties) / 2, gradient

        found = _minimise(objective, clues.shape[1] * summed.shape[1], non_negative=0)
        return found.reshape(clues.shape[1], -1) * unit


def _nonzero(spread: Array) -> Array:
    return np.where(spread > 1e-9, spread, 1.0)


def _prior(y: Array, classes: int) -> tuple[Array, float]:
    """The scores that know nothing of a row, and the unit that departures from them are in."""
    if not classes:
        return np.array([y.mean()]), float(_nonzero(y.std()))
    logs = np.log(np.bincount(y.astype(np.intp), minlength=classes) + 0.5)
    return (logs - logs.mean() if classes > 2 else np.diff(logs)), 1.0


def _loss(y: Array, classes: int, base: Array, unit: float) -> Loss:
    """The negative log-likelihood of ``base + unit * departure``, and its slope."""

    def squared_error(departure: Array) -> tuple[float, Array]:
        error = departure + (base - y[:, None]) / unit
        return float((error**2).sum() / 2), error

    def log_loss(departure: Array) -> tuple[float, Array]:
        logs = log_probabilities(base + departure)
        truth = np.arange(len(y)), y.astype(np.intp)
        slope = np.exp(logs)
        slope[truth] -= 1
        return -float(logs[truth].sum()), slope[:, -departure.shape[1] :]

    return log_loss if classes else squared_error


def _minimise(objective: Loss, size: int, non_negative: int) -> Array:
    bounds = (
        [(0, None)] * non_negative + [(None, None)] * (size - non_negative)
        if non_negative
        else None
    )
    options = {"maxiter": 60, "ftol": 1e-5}
    result = minimize(
        objective, np.zeros(size), jac=True, method="L-BFGS-B", bounds=bounds, options=options
    )
    return np.asarray(result.x)
