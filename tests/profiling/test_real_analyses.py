"""The analyses on real data, measured as the benchmark measures them."""

import numpy as np
import pytest

from benchmarks.analysis import (
    estimate_errors,
    flip,
    precision_kept,
    removal_drops,
    share_errors,
    share_flipped,
)
from profiler import Profiler, read_users


@pytest.fixture(scope="module", params=["waimai", "thucnews"])
def real(request, shared_data):
    users = read_users(shared_data / "text" / f"{request.param}.csv")
    folds = np.array(users.ids, dtype=int) % 5
    train, test = np.flatnonzero(folds > 2), np.flatnonzero(folds == 0)
    model = Profiler().fit(users.texts[train], users.labels.iloc[train])
    return model, list(users.texts[test]), users.labels.iloc[test].reset_index(drop=True)


def test_removing_the_top_evidence_matters_far_more_than_removing_random_words(real):
    top, random = np.mean(list(removal_drops(real[0], real[1][::60])), axis=0)
    assert top > 3 * abs(random)


def test_fresh_users_are_tagged_with_the_promised_precision(real):
    (kept,) = precision_kept([real], 0.95)
    assert kept["short by"] < 2
    assert 0.5 < kept["coverage"] < 1


def test_under_shifted_shares_the_estimated_precision_beats_the_held_out_one(real):
    errors = estimate_errors(real, real[2].columns[0], shifts=10).mean()
    assert errors["estimated"] < errors["held-out"]


def test_shifted_shares_have_at_most_half_the_error_of_counting_tags(real):
    errors = share_errors(real, real[2].columns[0], shifts=10).mean()
    assert errors["audience"] <= errors["counting tags"] / 2


def test_the_audit_finds_flipped_labels(shared_data):
    users = read_users(shared_data / "text" / "thucnews.csv")
    given = flip(users.labels["topic"])
    audit = Profiler().audit(users.texts, {"topic": given}, users.ids)
    assert share_flipped(audit, users.labels.assign(user_id=users.ids), given) >= 0.8
