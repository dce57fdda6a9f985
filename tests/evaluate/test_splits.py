import numpy as np
import pandas as pd
import pytest

from profiler.errors import ProfilerError
from profiler.evaluate.splits import grouped, rolling, stratified


def held_counts(splits, marked):
    return [int(np.asarray(marked)[held].sum()) for _, held in splits]


def assert_partition(splits, rows):
    assert sorted(np.concatenate([held for _, held in splits])) == list(range(rows))
    for training, held in splits:
        assert sorted([*training, *held]) == list(range(rows))


@pytest.fixture
def labels():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "age": rng.choice(np.array(["1", "2", "3", None]), 2000, p=[0.6, 0.3, 0.05, 0.05]),
            "gender": rng.choice(np.array(["m", "f", None]), 2000, p=[0.55, 0.4, 0.05]),
        },
        index=rng.permutation(2000) + 7,
    )


def test_every_fold_has_its_share_of_every_class_of_every_target(labels):
    splits = stratified(labels, 5, seed=1)
    assert_partition(splits, 2000)
    for name in labels:
        for value in labels[name].dropna().unique():
            assert np.ptp(held_counts(splits, labels[name] == value)) <= 4


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("size", [1, 2, 5])
def test_a_rare_class_of_any_target_is_spread_over_the_folds(labels, seed, size):
    for position, name in enumerate(labels):
        labels.iloc[position * 10 : position * 10 + size, position] = "rare"
        assert max(held_counts(stratified(labels, 5, seed), labels[name] == "rare")) == 1


def test_the_seed_decides_the_folds(labels):
    first, again, other = (stratified(labels, 5, seed)[0][1].tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_numbers_are_spread_by_rank_and_tags_by_the_rarest():
    spend = pd.DataFrame({"spend": np.random.default_rng(0).lognormal(size=500)})
    top = spend.spend > spend.spend.quantile(0.9)
    assert held_counts(stratified(spend), top) == [10] * 5
    tags = pd.DataFrame({"tags": [["common", "rare"]] * 5 + [["common"]] * 40 + [[], None]})
    assert held_counts(stratified(tags), np.arange(47) < 5) == [1] * 5


def test_few_rows_give_fewer_folds_and_no_target_gives_plain_ones():
    assert len(stratified(pd.DataFrame({"y": ["a", "b", "a"]}))) == 3
    assert_partition(stratified(pd.DataFrame(index=range(9))), 9)
    with pytest.raises(ProfilerError, match="at least 2 rows"):
        stratified(pd.DataFrame({"y": ["a"]}))


def test_a_group_is_never_parted():
    groups = pd.Series([*np.random.default_rng(0).integers(30, size=200), None, None], dtype=object)
    splits = grouped(groups, 4)
    assert_partition(splits, 202)
    for training, held in splits:
        assert not set(groups[training].dropna()) & set(groups[held].dropna())
    assert grouped(groups, 4, seed=1)[0][1].tolist() != splits[0][1].tolist()


def test_a_backtest_trains_only_on_the_past():
    days = np.random.default_rng(0).permutation(np.repeat(np.arange(20), 3))
    splits = rolling(days, folds=3, horizon=4, gap=1)
    assert [(days[a].max(), days[b].min(), len(b)) for a, b in splits] == [
        (6, 8, 12),
        (10, 12, 12),
        (14, 16, 12),
    ]


def test_a_short_history_gives_fewer_folds_and_then_an_error():
    assert len(rolling(range(10), folds=5, horizon=3, least=4)) == 2
    with pytest.raises(ProfilerError, match="needs 7 distinct times; there are 6"):
        rolling(range(6), horizon=3, least=4)
    with pytest.raises(ProfilerError, match="row 2 has no time"):
        rolling([1, None, 3])
