"""The shares of classes in a population whose mix differs from that of the training users.

Held-out users show how much likelier a user's probabilities are under one class than under
another. The shares are those that make the population's probabilities likeliest.
"""

import numpy as np

from profiler.evaluate.intervals import Z
from profiler.form import Array
from profiler.profiling.forms import Likelihood

SMALLEST = 1e-9
#: How firmly probabilities are believed as they stand, before held-out users correct them.
BELIEF = 4.0
#: The saved model is trained again on all users, so it is not quite the one that was held out.
#: This is the standard deviation allowed for its sharpness, as a part of the whole.
REFIT_DEVIATION = 0.1
#: The standard deviation of a share about which the users say nothing.
PRIOR_DEVIATION = 0.4
NEWTON_STEPS, MOST_STEPS, TOLERANCE = 8, 2_000, 1e-6


def learn_likelihood(probabilities: Array, codes: Array) -> Likelihood:
    """Fit a temperature and a bias a class on held-out users, whose true classes are ``codes``."""
    classes = probabilities.shape[1]
    logs, truth = _logs(probabilities), np.eye(classes)[codes]
    start = parameters = np.r_[1.0, np.zeros(classes)]
    for _ in range(NEWTON_STEPS):
        fitted = _softmax(parameters[0] * logs + parameters[1:])
        slopes = _by_parameter(truth - fitted, logs)
        centred = logs - (fitted * logs).sum(axis=1, keepdims=True)
        curvature = np.diag(np.r_[(fitted * centred**2).sum(), fitted.sum(axis=0)] + BELIEF)
        curvature[1:, 1:] -= fitted.T @ fitted
        curvature[0, 1:] = curvature[1:, 0] = (fitted * centred).sum(axis=0)
        step = np.linalg.solve(curvature, slopes.sum(axis=0) - BELIEF * (parameters - start))
        # Far from the answer, a whole step of Newton's can overshoot.
        parameters = parameters + step / max(1.0, 2 * abs(step[0]), abs(step).max() / 2)
    # How many users each class has says nothing of a likelihood, so only the scatter within a
    # class counts as noise.
    slopes -= truth @ (truth.T @ slopes / np.maximum(truth.sum(axis=0), 1)[:, None])
    inverse = np.linalg.inv(curvature)
    covariance = inverse @ (slopes.T @ slopes + BELIEF * np.eye(classes + 1)) @ inverse
    shares = fitted.mean(axis=0).clip(SMALLEST)
    return Likelihood(float(parameters[0]), parameters[1:] - np.log(shares), covariance, shares)


def estimate_shares(
    likelihood: Likelihood, probabilities: Array, users: int
) -> tuple[Array, Array]:
    """The shares among ``users``, and their 95% intervals, from all or a sample of their rows."""
    logs = _logs(probabilities)
    ratios = _softmax(likelihood.temperature * logs + likelihood.bias).clip(SMALLEST)
    shares = likelihood.shares
    for _ in range(MOST_STEPS):
        # Expectation-maximisation. One imagined user, mixed as in training, steadies a small group.
        expected = shares * (1 / (ratios @ shares) @ ratios) + likelihood.shares
        shares, before = expected / expected.sum(), shares
        if abs(shares - before).max() < TOLERANCE:
            break
    margins = Z * np.sqrt(_variances(likelihood, logs, ratios, shares, users))
    return shares, np.c_[shares - margins, shares + margins].clip(0, 1)


def _variances(
    likelihood: Likelihood, logs: Array, ratios: Array, shares: Array, users: int
) -> Array:
    """By the delta method: the luck of these users, of the held-out ones, and of the refit."""
    slopes = ratios / (ratios @ shares)[:, None]
    posteriors = slopes * shares
    free = np.linalg.inv(slopes.T @ slopes + np.eye(len(shares)) / PRIOR_DEVIATION**2)
    # The shares must sum to 1.
    sampling = free - np.outer(free.sum(axis=1), free.sum(axis=0)) / free.sum()
    by_bias = np.diag(slopes.sum(axis=0)) - slopes.T @ posteriors
    by_temperature = (slopes * (logs - (posteriors * logs).sum(axis=1, keepdims=True))).sum(axis=0)
    moves = sampling @ np.c_[by_temperature, by_bias]
    held_out = (moves @ likelihood.covariance * moves).sum(axis=1)
    refit = moves @ np.r_[likelihood.temperature, likelihood.bias] * REFIT_DEVIATION
    # The shares are those of these very users, not of a wider population that they came from.
    own = (sampling.diagonal() - shares * (1 - shares) / users).clip(0)
    return np.asarray(own + held_out + refit**2)


def _logs(probabilities: Array) -> Array:
    return np.asarray(np.log(probabilities.astype(float).clip(SMALLEST)))


def _softmax(scores: Array) -> Array:
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))


def _by_parameter(by_class: Array, logs: Array) -> Array:
    """From slopes by each class's score to slopes by the temperature and by each bias."""
    return np.asarray(np.c_[(by_class * logs).sum(axis=1), by_class])
