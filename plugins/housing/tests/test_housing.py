import numpy as np
import pandas as pd
import pytest
from profiler_housing.reading import CENSUS, TARGET
from profiler_housing.view import Neighbours

from profiler import ProfilerError, Recipe, check_task, get_task

housing = get_task("housing")
QUICK = Recipe(
    "quick",
    views={"near": {"kind": "housing-neighbours"}},
    members={"trees": {"kind": "boosting", "views": ["near"], "trees": 60, "learning_rate": 0.1}},
    folds=2,
)


@pytest.fixture(scope="module")
def blocks():
    """A made-up county, where value follows income and place."""
    rng, count = np.random.default_rng(0), 150
    homes, east = rng.integers(100, 900, count), rng.uniform(0, 0.5, count).round(2)
    income = rng.uniform(1, 9, count).round(4)
    return pd.DataFrame(
        {
            "longitude": east - 120,
            "latitude": rng.uniform(36, 36.2, count).round(2),
            "housing_median_age": rng.integers(1, 53, count),
            "total_rooms": homes * rng.integers(3, 8, count),
            "total_bedrooms": homes + rng.integers(90, size=count),
            "population": homes * rng.integers(2, 5, count),
            "households": homes,
            "median_income": income,
            TARGET: (30_000 * income + 90_000 * (1 + np.sin(12 * east))).round(-2),
        }
    )


@pytest.fixture
def saved(tmp_path):
    def save(frame, **options):
        frame.to_csv(tmp_path / "blocks.csv", index=False, **options)
        return tmp_path / "blocks.csv"

    return save


def as_scikit_learn_has_it(blocks):
    homes = blocks["households"]
    return pd.DataFrame(
        {
            "MedInc": blocks["median_income"],
            "HouseAge": blocks["housing_median_age"],
            "AveRooms": blocks["total_rooms"] / homes,
            "AveBedrms": blocks["total_bedrooms"] / homes,
            "Population": blocks["population"],
            "AveOccup": blocks["population"] / homes,
            "Latitude": blocks["latitude"],
            "Longitude": blocks["longitude"],
            "MedHouseVal": blocks[TARGET] / 100_000,
        }
    )


@pytest.mark.parametrize("recipe", ["auto", "wide-deep"])
def test_it_keeps_the_contract(blocks, saved, recipe):
    if recipe == "wide-deep":
        pytest.importorskip("torch")
    check_task(housing, saved(blocks[:40]), recipe=recipe)


def test_a_blocks_value_never_reaches_its_own_features(blocks):
    rows = pd.concat([blocks, blocks[:1]], ignore_index=True)
    changed = rows[[TARGET]].copy()
    changed.loc[[0, 150]] *= 3
    before, after = (Neighbours().fit_transform(rows[CENSUS], y) for y in (rows[[TARGET]], changed))
    np.testing.assert_array_equal(before[[0, 150]], after[[0, 150]])
    assert (before != after).any()


def test_layouts_agree_and_values_keep_the_training_unit(blocks, saved):
    model = housing.train(saved(blocks[:120], header=False), recipe=QUICK)
    new = blocks[120:]
    dollars = housing.predict(model, saved(new[CENSUS[::-1]].assign(ocean_proximity="INLAND")))
    assert list(dollars) == [TARGET]
    assert np.corrcoef(dollars[TARGET], new[TARGET])[0, 1] > 0.9
    error = np.mean((dollars[TARGET].to_numpy() - new[TARGET]) ** 2) / 1e10
    scores = housing.evaluate(model, saved(as_scikit_learn_has_it(new)))["scores"][TARGET]
    assert scores["mse_100k"] == pytest.approx(error)
    small = housing.train(saved(as_scikit_learn_has_it(blocks[:120])), recipe=QUICK)
    np.testing.assert_allclose(housing.predict(small, saved(new)) * 1e5, dollars, rtol=0.1)


@pytest.mark.parametrize("rows", [1, 150])
def test_another_unit_or_region_is_refused_by_name(blocks, saved, rows):
    model, new = housing.train(saved(blocks), recipe=QUICK), blocks[:rows]
    for name, factor in [("median_income", 10_000), ("longitude", -1), ("longitude", 0.6)]:
        for command in (housing.predict, housing.evaluate):
            with pytest.raises(ProfilerError, match=f"column '{name}'.* far outside"):
                command(model, saved(new.assign(**{name: new[name] * factor})))
    grown = new.assign(median_income=new["median_income"] * 3, population=new["population"] * 2)
    assert len(housing.predict(model, saved(grown))) == rows


def test_another_order_without_a_header_is_refused(blocks, saved):
    with pytest.raises(ProfilerError, match=r"row 1, column median_income: .* in the order"):
        housing.train(saved(as_scikit_learn_has_it(blocks), header=False))


@pytest.mark.parametrize("name", ["cal_housing.data", "housing.csv"])
def test_the_census_files(shared_data, tmp_path, name):
    lines = (shared_data / "housing" / name).read_text("utf-8").splitlines()
    sample, output = tmp_path / name, tmp_path / "values.csv"
    sample.write_text("\n".join(lines[::8]), "utf-8")
    model = housing.train(sample, recipe=QUICK)
    assert model.summary["scores"][TARGET]["mse_100k"] < 0.3
    housing.predict_file(model, sample, output)
    header, *values = output.read_text("utf-8").splitlines()
    assert header == TARGET
    assert len(values) == model.summary["data"]["rows"]
    assert all(14_999 <= float(value) <= 500_001 for value in values)


def test_the_readmes_commands(blocks, snippets, run_commands, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("train.csv", "test.csv", "labelled.csv"):
        blocks.to_csv(name, index=False)
    run_commands(*snippets("../plugins/housing/README.md", "sh"))
    assert len(pd.read_csv("values.csv")) == len(blocks)
