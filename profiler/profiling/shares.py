"""The shares of classes in a population whose mix differs from that of the training users.

Held-out users calibrate the model's probabilities into likelihoods. Expectation-maximisation
finds the shares of maximum likelihood. Those are noisy when the model is weak or had few labels,
so they are then shrunk as far as the evidence for them is weak."""

import numpy as np

from profiler import limits
from profiler.evaluate.intervals import Z
from profiler.form import Array
from profiler.learn.heads import probabilities as softmax
from profiler.profiling.forms import Likelihood

SMALLEST = 1e-9
#: The ridge penalty that holds the calibration near the model's own probabilities.
PENALTY = 4.0
#: The saved model is trained again on all users, so it is not quite the one that was held out.
#: This is the relative standard deviation allowed for the scale of its scores.
REFIT_DEVIATION = 0.1
#: Priors for a shift, from slight to large. Under each, a training share p varies by this
#: multiple of p(1 - p). The data decides how much each prior counts.
SHIFT_VARIANCES = (0.015, 0.05, 0.15, 0.5)
#: The estimated noise errs on the high side, which suits an interval. An estimate is shrunk by
#: this part of it.
NOISE_WEIGHT = 0.6
#: The prior behind the intervals mixes in this part of equal shares, to leave rare classes free.
UNIFORM_PART = 0.1
#: A correction to the baseline is dropped if its square is under this part of its variance.
LEAST_CORRECTION = 0.5
#: A share may be this many times what `_capped` finds evidence for, as that measure is rough.
CAP_ALLOWANCE = 1.25
NEWTON_STEPS, MOST_STEPS, TOLERANCE = 8, 2_000, 1e-6


def learn_likelihood(probabilities: Array, codes: Array) -> Likelihood:
    """Fit a temperature and a bias a class on held-out users, whose true classes are ``codes``."""
    classes = probabilities.shape[1]
    if len(codes) < limits.READABLE_TERM_USERS:
        # A fit would describe these few users, so the probabilities are taken as they stand.
        equal = np.full(classes, 1 / classes)
        return Likelihood(1.0, -np.log(equal), np.eye(classes + 1) / PENALTY, equal)
    logs, truth = _logs(probabilities), np.eye(classes)[codes]
    start = parameters = np.r_[1.0, np.zeros(classes)]
    for _ in range(NEWTON_STEPS):
        fitted = softmax(parameters[0] * logs + parameters[1:])
        gradients = np.c_[((truth - fitted) * logs).sum(axis=1), truth - fitted]
        centred = logs - (fitted * logs).sum(axis=1, keepdims=True)
        hessian = np.diag(np.r_[(fitted * centred**2).sum(), fitted.sum(axis=0)] + PENALTY)
        hessian[1:, 1:] -= fitted.T @ fitted
        hessian[0, 1:] = hessian[1:, 0] = (fitted * centred).sum(axis=0)
        step = np.linalg.solve(hessian, gradients.sum(axis=0) - PENALTY * (parameters - start))
        # Far from the answer, a whole Newton step can overshoot.
        parameters = parameters + step / max(1.0, 2 * abs(step[0]), abs(step).max() / 2)
    # The sandwich covariance. A likelihood does not depend on the sizes of the classes, so only
    # the scatter within each class counts as noise.
    gradients -= truth @ (truth.T @ gradients / np.maximum(truth.sum(axis=0), 1)[:, None])
    inverse = np.linalg.inv(hessian)
    covariance = inverse @ (gradients.T @ gradients + PENALTY * np.eye(classes + 1)) @ inverse
    shares = fitted.mean(axis=0).clip(SMALLEST)
    bias, own_square = parameters[1:] - np.log(shares), (fitted**3).mean(axis=0) / shares
    return Likelihood(float(parameters[0]), bias, covariance, shares, own_square)


def likelihoods_of(likelihood: Likelihood, probabilities: Array) -> Array:
    """For each user, how likely their probabilities are under each class, scaled to sum to 1."""
    return softmax(likelihood.temperature * _logs(probabilities) + likelihood.bias).clip(SMALLEST)


def estimate_shares(
    likelihood: Likelihood, probabilities: Array, users: int, baseline: Array | None = None
) -> tuple[Array, Array]:
    """The shares among ``users``, and their 95% intervals, from all or a sample of their rows.

    The estimate leaves a ``baseline``, such as the shares that counting tags gives, only as far as
    the evidence supports.
    """
    ratios, training = likelihoods_of(likelihood, probabilities), likelihood.shares
    likeliest = _likeliest(ratios, training)
    noise = _covariance(likelihood, _logs(probabilities), ratios, likeliest, users)
    capped = _capped(likeliest, likelihood, ratios)
    # What the cap removed shows how badly these users fit the classes, so it counts as noise.
    shift, noise = capped - training, noise + np.outer(likeliest - capped, likeliest - capped)
    shares, variance = _shrunk(training, shift, NOISE_WEIGHT * noise)
    if baseline is not None:
        # James and Stein's positive-part estimator.
        correction = shares - baseline
        kept = 1 - LEAST_CORRECTION * variance / max(correction @ correction, SMALLEST)
        shares = baseline + max(kept, 0) * correction
    # A weak model cannot see a large shift, so the interval never assumes that it was slight.
    mixed = (1 - UNIFORM_PART) * training + UNIFORM_PART / len(training)
    move, variances, _ = _posterior(shift, noise, max(SHIFT_VARIANCES) * _multinomial(mixed))
    centre, margins = _normalised(training + move), Z * np.sqrt(variances)
    ends = np.minimum(centre - margins, shares), np.maximum(centre + margins, shares)
    return shares, np.column_stack(ends).clip(0, 1)


def _likeliest(ratios: Array, training: Array) -> Array:
    """By expectation-maximisation. One added user, mixed as in training, steadies a small group."""
    shares = training
    for _ in range(MOST_STEPS):
        shares, before = _normalised(shares * (1 / (ratios @ shares) @ ratios) + training), shares
        if abs(shares - before).max() < TOLERANCE:
            break
    return shares


def _capped(shares: Array, likelihood: Likelihood, ratios: Array) -> Array:
    """Limit each class to the share that the users who clearly look like it can account for.

    Users who resemble no class, such as writers of nonsense, all lean a little the same way, and
    maximum likelihood adds that up to a large share. Some of a class's real users would lean far,
    which shows in the mean square of its probability.
    """
    if likelihood.own_square is None:
        return shares
    calibrated = ratios * likelihood.shares / (ratios @ likelihood.shares)[:, None]
    most = CAP_ALLOWANCE * (calibrated**2).mean(axis=0) / likelihood.own_square.clip(SMALLEST)
    capped = np.minimum(shares, most)
    # The other classes take up what was removed, as far as their own limits allow.
    spare = np.minimum(most, 1) - capped
    return _normalised(capped + spare * min(1, (1 - capped.sum()) / max(spare.sum(), SMALLEST)))


def _shrunk(training: Array, shift: Array, noise: Array) -> tuple[Array, float]:
    """The posterior mean of the shares over all `SHIFT_VARIANCES`, and their total variance."""
    fits = [_posterior(shift, noise, size * _multinomial(training)) for size in SHIFT_VARIANCES]
    moves, variances, evidence = map(np.array, zip(*fits, strict=True))
    weights = softmax(evidence[None])[0]
    move = weights @ moves
    return _normalised(training + move), float((weights @ (variances + (moves - move) ** 2)).sum())


def _posterior(shift: Array, noise: Array, prior: Array) -> tuple[Array, Array, float]:
    """For a noisy shift under a normal prior: its mean, its variances, and the log evidence."""
    # Shifts sum to 0, which makes the covariance singular. Adding 1 to every entry mends that
    # without changing the result.
    total = prior + noise + 1 + SMALLEST * np.eye(len(shift))
    inverse = np.linalg.inv(total)
    gain = prior @ inverse
    evidence = -(shift @ inverse @ shift + np.linalg.slogdet(total)[1]) / 2
    return gain @ shift, (gain * noise.T).sum(axis=1).clip(0), float(evidence)


def _covariance(
    likelihood: Likelihood, logs: Array, ratios: Array, shares: Array, users: int
) -> Array:
    """Of the likeliest shares, by the delta method: from these users, calibration and the refit."""
    gradients = ratios / (ratios @ shares)[:, None]
    posteriors = gradients * shares
    free = np.linalg.inv(gradients.T @ gradients + np.eye(len(shares)))
    # The shares must sum to 1.
    sampling = free - np.outer(free.sum(axis=1), free.sum(axis=0)) / free.sum()
    by_bias = np.diag(gradients.sum(axis=0)) - gradients.T @ posteriors
    centred = logs - (posteriors * logs).sum(axis=1, keepdims=True)
    jacobian = sampling @ np.c_[(gradients * centred).sum(axis=0), by_bias]
    calibration = jacobian @ likelihood.covariance @ jacobian.T
    refit = jacobian @ np.r_[likelihood.temperature, likelihood.bias] * REFIT_DEVIATION
    # The shares are those of these very users, not of a wider population that they came from.
    values, vectors = np.linalg.eigh(sampling - _multinomial(shares) / users)
    return np.asarray(vectors * values.clip(0) @ vectors.T + calibration + np.outer(refit, refit))


def _multinomial(shares: Array) -> Array:
    """The covariance of one draw of a class."""
    return np.asarray(np.diag(shares) - np.outer(shares, shares))


def _normalised(shares: Array) -> Array:
    return np.asarray(shares.clip(0) / shares.clip(0).sum())


def _logs(probabilities: Array) -> Array:
    return np.asarray(np.log(probabilities.astype(float).clip(SMALLEST)))


class Reservoir:
    """Gives each row a random key and keeps those of lowest key, however the rows are batched."""

    def __init__(self) -> None:
        self._random = np.random.default_rng(0)
        self._keys: list[Array] = []
        self._rows: list[Array] = []
        self._held = 0

    def add(self, rows: Array, size: int) -> None:
        """Offer ``rows`` to a sample of ``size``. The size may fall from call to call."""
        self._keys.append(self._random.random(len(rows)))
        self._rows.append(rows.astype(np.float32))
        self._held += len(rows)
        if self._held > 2 * size:
            self.sample(size)

    def sample(self, size: int) -> Array:
        """At most ``size`` of the rows, in the order in which they came."""
        keys, rows = np.concatenate(self._keys), np.vstack(self._rows)
        kept = np.sort(np.argsort(keys, kind="stable")[:size])
        self._keys, self._rows, self._held = [keys[kept]], [rows[kept]], len(kept)
        return self._rows[0]
