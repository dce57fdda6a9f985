"""Fitting the default stack, which has few enough parameters to be steady on a hundred rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import minimize

from profiler.form import Array
from profiler.learn.forms import Blend, Linear, evidence
from profiler.learn.heads import Heads, log_probabilities, prior_scores

Loss = Callable[[Array], tuple[float, Array]]

# A smaller share of the weight is set to zero, so that the member need not be scored at all.
NEGLIGIBLE_SHARE = 0.025
# A member is noise if its scores agree with the labels by fewer standard errors than this, and by
# less than this share of the best member's. With few rows, no member can be told from noise.
NOISE_ERRORS, NOISE_SHARE = 3.5, 0.25
# The penalty of a correction with more inputs than this, two for each score column, may grow.
FEW_INPUTS = 10


class Blender:
    """Fits a `Blend` by penalised likelihood, which also calibrates it.

    Each head gets one non-negative weight a member. The correction then reads every head's sum, or
    only its own head's without ``across_targets``. Penalties are on standardised scores, and do
    not grow with the rows: with few rows the blend stays near a plain vote, with no correction.
    Past five score columns, ``correction_penalty`` grows as their power ``penalty_growth``.
    """

    def __init__(
        self,
        penalty: float = 4.0,
        correction_penalty: float = 50.0,
        across_targets: bool = True,
        penalty_growth: float = 0.0,
    ) -> None:
        self.penalty = penalty
        self.correction_penalty = correction_penalty
        self.across_targets = across_targets
        self.penalty_growth = penalty_growth

    def fit(
        self, scores: Array, codes: Array, heads: Heads, sample_weight: Array | None = None
    ) -> Blend:
        """Fit on held-out ``scores`` (rows x members x score columns) and the heads' labels."""
        weights, bias = np.zeros(scores.shape[1:]), np.zeros(heads.width)
        known = ~np.isnan(codes)
        sample_weight = np.ones(len(codes)) if sample_weight is None else sample_weight
        for head, (classes, columns) in enumerate(heads):
            rows = known[:, head]
            if rows.any():
                own = scores[rows, :, columns], codes[rows, head], sample_weight[rows], classes
                weights[:, columns], bias[columns] = self._weigh(*own)
        summed = np.einsum("rmc,mc->rc", scores, weights) + bias
        inputs = evidence(heads, summed)
        sample = inputs if len(inputs) else np.zeros((1, inputs.shape[1]))
        centre, spread = sample.mean(axis=0), _nonzero(sample.std(axis=0))
        inputs = ((inputs - centre) / spread).astype(np.float32)
        correction = np.zeros((inputs.shape[1], heads.width))
        for head, (classes, columns) in enumerate(heads):
            rows, read = known[:, head], np.full((2, heads.width), self.across_targets)
            read[:, columns] = True
            if rows.any():
                fitted = self._correct(
                    inputs[rows][:, read.ravel()],
                    summed[rows, columns],
                    codes[rows, head],
                    sample_weight[rows],
                    classes,
                )
                correction[read.ravel(), columns] = fitted
        correction /= spread[:, None]
        return Blend(heads.classes, weights, bias, Linear(correction, -centre @ correction))

    def _weigh(
        self, scores: Array, y: Array, sample_weight: Array, classes: int
    ) -> tuple[Array, Array]:
        rows, members, width = scores.shape
        centre = scores.mean(axis=0)
        # Rows go on the last axis, where NumPy is fastest.
        centred = np.ascontiguousarray((scores - centre).transpose(1, 2, 0), np.float32)
        if width > 1:
            centred -= centred.mean(axis=1, keepdims=True)
        table = centred.reshape(members, -1)
        spread = _nonzero(np.sqrt(np.square(table).mean(axis=1)))
        table /= spread[:, None]
        prior = prior_scores(y, sample_weight, classes)
        unit = 1.0 if classes else float(_nonzero(y.std()))
        loss = _loss(y, sample_weight, classes, prior[None], unit)

        def objective(parameters: Array) -> tuple[float, Array]:
            weights, shift = parameters[:members], parameters[members:]
            summed = (weights.astype(np.float32) @ table).reshape(width, rows)
            value, slope = loss(summed + shift.astype(np.float32)[:, None])
            penalties = np.concatenate([self.penalty * weights, shift])
            gradient = np.concatenate([table @ slope.ravel(), slope.sum(axis=1)]) + penalties
            return value + float(parameters @ penalties) / 2, gradient

        noise = _is_noise(centred, loss(np.zeros((width, rows), np.float32))[1])
        bounds = [(0, 0 if one else None) for one in noise] + [(None, None)] * width
        found = _minimise(objective, members + width, bounds)
        found[:members] *= (
            found[:members] >= min(NEGLIGIBLE_SHARE, 0.5 / members) * found[:members].sum()
        )
        weights = (found[:members] / spread * unit)[:, None]
        return weights, prior + found[members:] * unit - (weights * centre).sum(axis=0)

    def _correct(
        self, inputs: Array, summed: Array, y: Array, sample_weight: Array, classes: int
    ) -> Array:
        unit = 1.0 if classes else float(_nonzero((y - summed[:, 0]).std()))
        growth = max(1, inputs.shape[1] / FEW_INPUTS) ** self.penalty_growth
        loss = _loss(y, sample_weight, classes, summed, unit)

        def objective(parameters: Array) -> tuple[float, Array]:
            weights = parameters.reshape(-1, inputs.shape[1]).astype(np.float32)
            value, slope = loss(weights @ inputs.T)
            penalties = self.correction_penalty * growth * parameters
            gradient = (slope @ inputs).ravel() + penalties
            return value + float(parameters @ penalties) / 2, gradient

        found = _minimise(objective, inputs.shape[1] * summed.shape[1])
        return found.reshape(-1, inputs.shape[1]).T * unit


def _nonzero(spread: Array) -> Array:
    return np.where(spread > 1e-9, spread, 1.0)


def _loss(y: Array, sample_weight: Array, classes: int, base: Array, unit: float) -> Loss:
    """The negative log-likelihood of ``base + unit * departure.T``, and its slope."""
    start = np.ascontiguousarray((base if classes else (base - y[:, None]) / unit).T, np.float32)
    truth = y.astype(np.intp) if classes else 0, np.arange(len(y))
    counts = sample_weight.astype(np.float32)

    def squared_error(departure: Array) -> tuple[float, Array]:
        error = departure + start
        return float((np.square(error) * counts).sum(dtype=np.float64) / 2), error * counts

    def log_loss(departure: Array) -> tuple[float, Array]:
        scores = departure + start
        if classes == 2:
            scores = np.vstack([np.zeros_like(scores), scores])
        logs = log_probabilities(scores.T).T
        # The floor keeps out subnormal numbers, which are slow to multiply.
        slope = np.exp(np.maximum(logs, -30))
        slope[truth] -= 1
        value = -(logs[truth] * counts).sum(dtype=np.float64)
        return float(value), slope[-len(departure) :] * counts

    return log_loss if classes else squared_error


def _is_noise(scores: Array, slope: Array) -> Array:
    """A score test of each member alone. ``slope`` is the loss's where no member has weight."""
    gains = -np.einsum("mcr,cr->mr", scores, slope)
    errors = gains.sum(axis=1) / _nonzero(np.linalg.norm(gains, axis=1))
    return np.asarray(errors < min(NOISE_ERRORS, NOISE_SHARE * errors.max()))


def _minimise(objective: Loss, size: int, bounds: Any = None) -> Array:
    options = {"maxiter": 60, "ftol": 1e-5}
    result = minimize(
        objective, np.zeros(size), jac=True, method="L-BFGS-B", bounds=bounds, options=options
    )
    return np.asarray(result.x)
