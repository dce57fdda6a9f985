import numpy as np
import pandas as pd
import pytest
from profiler_titanic.views import GroupFates, Passengers

from profiler import ProfilerError, check_task, get_task

titanic = get_task("titanic")


@pytest.fixture(scope="module")
def passengers():
    """Made-up families of four. The man dies, and the other three share one fate."""
    rng = np.random.default_rng(0)
    people = [
        ("Mr", "male", 40),
        ("Mrs", "female", 38),
        ("Miss", "female", 9),
        ("Master", "male", 6),
    ]
    rows = [
        {
            "PassengerId": f"{4 * family + place:04}",
            "Survived": int(lived and title != "Mr"),
            "Pclass": 1 + family % 3,
            "Name": f"Family{family}, {title}. Given",
            "Sex": sex,
            "Age": age + rng.integers(4) if rng.random() < 0.8 else None,
            "SibSp": 1,
            "Parch": 2,
            "Ticket": f"A/{family}{place}",
            "Fare": 10.5 + family % 7,
            "Cabin": "",
            "Embarked": "SCQ"[family % 2],
        }
        for family, lived in enumerate(rng.random(40) < 0.5)
        for place, (title, sex, age) in enumerate(people)
    ]
    return pd.DataFrame(rows)


@pytest.fixture
def saved(tmp_path):
    def save(frame, **options):
        frame.to_csv(tmp_path / "passengers.csv", index=False, **options)
        return tmp_path / "passengers.csv"

    return save


@pytest.mark.parametrize("recipe", ["auto", "classic"])
def test_it_keeps_the_contract(passengers, saved, recipe):
    check_task(titanic, saved(passengers), recipe=recipe, fixed=["PassengerId"])


def test_the_fate_of_a_group_is_learned(passengers, saved):
    found = titanic.cross_validate(
        saved(passengers), recipe=["auto", "classic"], repeats=1, folds=4
    )
    auto, classic = (one["Survived"]["accuracy"] for one in found["recipes"].values())
    assert auto > 0.9 > classic


def test_a_passengers_label_never_reaches_their_own_fate(passengers):
    rows, labels = Passengers().fit_transform(passengers), passengers[["Survived"]]
    flipped = labels.copy()
    flipped.loc[1] = 1 - flipped.loc[1]
    before, after = (GroupFates().fit_transform(rows, y)["Fate"] for y in (labels, flipped))
    assert list(np.flatnonzero(before != after)) == [2, 3]


def test_titanic3_reads_and_its_boats_are_not_used(passengers, saved):
    expected = titanic.predict(titanic.train(saved(passengers)), saved(passengers))
    old = passengers.drop(columns="PassengerId").rename(columns=str.lower)
    old = old.assign(boat=old["survived"] * 7, body=1 - old["survived"])
    model = titanic.train(saved(old, lineterminator="\r"))
    found = titanic.predict(model, saved(old.assign(boat=7, body=""), lineterminator="\r"))
    assert found["Survived"].tolist() == expected["Survived"].tolist()
    assert found["PassengerId"].tolist() == list(range(1, 161))


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [("Age", "old", "'old' is not a number"), ("Survived", "2", "'2' is neither 0 nor 1")],
)
def test_a_bad_cell_is_named(passengers, saved, column, cell, message):
    spoiled = passengers.astype(object)
    spoiled.loc[3, column] = cell
    with pytest.raises(ProfilerError, match=f"passengers.csv, row 5, column {column}: {message}"):
        titanic.train(saved(spoiled))


def test_ports_match_by_name_and_an_unseen_one_is_counted(passengers, saved, caplog):
    letters = passengers.assign(Survived=(passengers["Embarked"] == "C").astype(int))
    names = letters.replace({"Embarked": {"S": "Southampton", "C": "CHERBOURG"}})
    for trained, new in ((letters, names), (names, letters)):
        model = titanic.train(saved(trained), recipe="classic")
        assert (
            titanic.predict(model, saved(new))["Survived"].tolist() == letters["Survived"].tolist()
        )
    assert "unseen" not in caplog.text
    titanic.predict(model, saved(letters.replace({"Embarked": {"C": "Belfast"}})))
    assert "column 'Embarked': 80 of 160 values are categories unseen" in caplog.text


def test_ages_in_months_are_refused(passengers, saved):
    model = titanic.train(saved(passengers), recipe="classic")
    with pytest.raises(ProfilerError, match="column 'Age'"):
        titanic.predict(model, saved(passengers.assign(Age=12 * passengers["Age"] + 6)))


def test_a_missing_column_is_named(passengers, saved):
    with pytest.raises(ProfilerError, match=r"passengers\.csv has no column 'Fare'"):
        titanic.train(saved(passengers.drop(columns="Fare")))


def test_kaggles_files(shared_data, tmp_path):
    folder, output = shared_data / "titanic", tmp_path / "submission.csv"
    model = titanic.train(folder / "train.csv")
    assert model.summary["scores"]["Survived"]["accuracy"] > 0.83
    titanic.predict_file(model, folder / "test.csv", output)
    header, *lines = output.read_bytes().decode().split("\n")[:-1]
    assert header == "PassengerId,Survived"
    assert [line[:-1] for line in lines] == [f"{number}," for number in range(892, 1310)]
    assert {line[-1] for line in lines} == {"0", "1"}


def test_the_readmes_commands(passengers, snippets, run_commands, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    passengers.to_csv("train.csv", index=False)
    passengers.drop(columns="Survived").to_csv("test.csv", index=False)
    run_commands(*snippets("../plugins/titanic/README.md", "sh"))
    assert len(pd.read_csv("submission.csv")) == len(passengers)
