"""The shares of classes in a population whose mix differs from that of the training users.

Held-out users show how much likelier a user's probabilities are under one class than under
another. The shares are those that make the population's probabilities likeliest.
"""

import numpy as np

from profiler.evaluate.intervals import Z
from profiler.form import Array
from profiler.learn.heads import probabilities as softmax
from profiler.profiling.forms import Likelihood

SMALLEST = 1e-9
#: How firmly probabilities are believed as they stand, before held-out users correct them.
BELIEF = 4.0
#: The saved model is trained again on all users, so it is not quite the one that was held out.
#: This is the standard deviation allowed for its sharpness, as a part of the whole.
REFIT_DEVIATION = 0.1
#: Before any user is seen, a share varies about its training value by this part of the most that
#: it could. For that, the training shares are mixed with a part of even ones, to free rare classes.
PRIOR_VARIANCE, EVEN_PART = 0.5, 0.1
NEWTON_STEPS, MOST_STEPS, TOLERANCE = 8, 2_000, 1e-6


def learn_likelihood(probabilities: Array, codes: Array) -> Likelihood:
    """Fit a temperature and a bias a class on held-out users, whose true classes are ``codes``."""
    classes = probabilities.shape[1]
    logs, truth = _logs(probabilities), np.eye(classes)[codes]
    start = parameters = np.r_[1.0, np.zeros(classes)]
    for _ in range(NEWTON_STEPS):
        fitted = softmax(parameters[0] * logs + parameters[1:])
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
    ratios = softmax(likelihood.temperature * logs + likelihood.bias).clip(SMALLEST)
    shares = likelihood.shares
    for _ in range(MOST_STEPS):
        # Expectation-maximisation. One imagined user, mixed as in training, steadies a small group.
        expected = shares * (1 / (ratios @ shares) @ ratios) + likelihood.shares
        shares, before = expected / expected.sum(), shares
        if abs(shares - before).max() < TOLERANCE:
            break
    noise = _covariance(likelihood, logs, ratios, shares, users)
    shares, variances = _steadied(shares, noise, likelihood.shares)
    margins = Z * np.sqrt(variances)
    return shares, np.c_[shares - margins, shares + margins].clip(0, 1)


def _steadied(shares: Array, noise: Array, training: Array) -> tuple[Array, Array]:
    """Shares and their variances, drawn to the training shares as far as they are only noise.

    Between classes that the model can hardly tell apart, the likeliest split is often absurd.
    """
    spread = (1 - EVEN_PART) * training + EVEN_PART / len(training)
    prior = (np.diag(spread) - np.outer(spread, spread)) * PRIOR_VARIANCE
    gain = prior @ np.linalg.pinv(prior + noise, rtol=1e-10, hermitian=True)
    shares = (training + gain @ (shares - training)).clip(0)
    return shares / shares.sum(), (gain @ noise).diagonal().clip(0)


def _covariance(
    likelihood: Likelihood, logs: Array, ratios: Array, shares: Array, users: int
) -> Array:
    """By the delta method: the luck of these users, of the held-out ones, and of the refit."""
    slopes = ratios / (ratios @ shares)[:, None]
    posteriors = slopes * shares
    free = np.linalg.inv(slopes.T @ slopes + np.eye(len(shares)))
    # The shares must sum to 1.
    sampling = free - np.outer(free.sum(axis=1), free.sum(axis=0)) / free.sum()
    by_bias = np.diag(slopes.sum(axis=0)) - slopes.T @ posteriors
    by_temperature = (slopes * (logs - (posteriors * logs).sum(axis=1, keepdims=True))).sum(axis=0)
    moves = sampling @ np.c_[by_temperature, by_bias]
    held_out = moves @ likelihood.covariance @ moves.T
    refit = moves @ np.r_[likelihood.temperature, likelihood.bias] * REFIT_DEVIATION
    # The shares are those of these very users, not of a wider population that they came from.
    sizes, axes = np.linalg.eigh(sampling - (np.diag(shares) - np.outer(shares, shares)) / users)
    return np.asarray(axes * sizes.clip(0) @ axes.T + held_out + np.outer(refit, refit))


def _logs(probabilities: Array) -> Array:
    return np.asarray(np.log(probabilities.astype(float).clip(SMALLEST)))


def _by_parameter(by_class: Array, logs: Array) -> Array:
    """From slopes by each class's score to slopes by the temperature and by each bias."""
    return np.asarray(np.c_[(by_class * logs).sum(axis=1), by_class])
