import gzip

import numpy as np
import pandas as pd
import pytest

from profiler.errors import ProfilerError
from profiler.io import Table, read_table, stream_table
from profiler.io.header import ROW
from profiler.io.table import locate

COLUMNS = ["PassengerId", "Name", "Fare"]
CLEAN = 'PassengerId,Name,Fare\n049,"Roe, Mrs. Zoë",7.25\n2,Doe,\n3,Poe,1200.5\n'
BODY = CLEAN.split("\n", 1)[1]
FORMS = {
    "clean": CLEAN,
    "lower case and CR": "passengerid,name,fare\r" + BODY.replace("\n", "\r") + ",,\r",
    "spaced": "Passenger ID , NAME,fare\n" + BODY.replace("Doe,", " Doe , NA "),
    "no header": BODY,
    "title and no header": "List of passengers,,\n\n" + BODY,
    "decimal commas": "PassengerId;Name;Fare\n049;Roe, Mrs. Zoë;7,25\n2;Doe;\n3;Poe;1.200,5\n",
    "currency": CLEAN.replace("7.25", "£7.25").replace("1200.5", '"£1,200.50"'),
    "pasted": CLEAN.replace("Mrs. Zoë", "Mrs.\xa0Zoe\u0308"),
    "short row": CLEAN.replace("Doe,", "Doe"),
    "row names from R": CLEAN.replace("049", "1,049")
    .replace("2,D", "2,2,D")
    .replace("3,P", "3,3,P"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_alike(save, form):
    table = read_table(save(FORMS[form]), columns=COLUMNS)
    assert list(table.frame) == COLUMNS
    assert table.frame["PassengerId"].tolist() == ["049", "2", "3"]
    assert table.frame["Name"].tolist() == ["Roe, Mrs. Zoë", "Doe", "Poe"]
    np.testing.assert_array_equal(table.numbers("Fare"), [7.25, np.nan, 1200.5])


def test_a_headerless_file_takes_the_layout_of_its_width(save):
    path = save("NaN,2\n3,4\n5,6\n")
    assert list(read_table(path, columns=COLUMNS, layouts=[["x", "y"]]).frame) == ["x", "y"]
    with pytest.raises(ProfilerError, match="2 columns and no header"):
        read_table(path, columns=COLUMNS).require(COLUMNS)


def test_errors_name_file_row_and_column(save):
    table = read_table(save("Title\n\n" + CLEAN + '\n4,"two\nlines",free\n', "ship.csv"))
    with pytest.raises(
        ProfilerError, match=r"ship.csv, row 8, column Fare: 'free' is not a number"
    ):
        table.numbers("Fare")
    with pytest.raises(ProfilerError, match="row 5, column Fare: '' is not a number"):
        table.numbers("Fare", required=True)
    with pytest.raises(ProfilerError, match=r"row 4, column Name: .* is not a date"):
        table.dates("Name")
    with pytest.raises(ProfilerError, match=r"ship.csv has no column 'Age'"):
        table.numbers("Age")
    assert np.isnan(table.numbers("Fare", missing=["free"])[-1])


def test_the_rest_of_a_table_settles_an_ambiguous_number(save):
    assert read_table(save("a;b\n1,234;0,5\n")).numbers("a") == [1.234]
    assert read_table(save('a,b\n"1,234",5\n')).numbers("a") == [1234]
    for text in ["a\tb\n1,234\t5\n", "a;b\n1.234;5\n"]:
        with pytest.raises(ProfilerError, match=r"row 2, column a: .* thousands separator"):
            read_table(save(text)).numbers("a")


def test_files_must_share_their_columns(save):
    first = save(CLEAN, "1.csv")
    assert len(read_table([first, save(BODY, "2.csv")])) == 6
    with pytest.raises(ProfilerError, match=r"3.csv has the columns"):
        read_table([first, save("a,b\n1,2\n", "3.csv")])


def test_a_stream_names_the_row_of_a_value(save, small_blocks):
    rows = "".join(f"{n},{'x' if n == 400 else n}\n" for n in range(500))
    batches = list(stream_table(save(gzip.compress(f"a,b\n{rows}".encode()), "log.gz")))
    assert len(batches) > 5
    assert [n for batch in batches for n in batch[ROW].to_pylist()] == list(range(2, 502))
    (bad,) = (batch for batch in batches if "x" in batch["b"].to_pylist())
    assert locate(bad, bad["b"].to_pylist().index("x")).endswith("log.gz, row 402")
    with pytest.raises(ProfilerError, match="row 402, column b"):
        Table([bad]).numbers("b")


def test_real_tables(shared_data, save):
    bento = shared_data / "bento" / "train.csv"
    in_cp932 = read_table(save(bento.read_text("utf-8"), encoding="cp932"))
    pd.testing.assert_frame_equal(in_cp932.frame, read_table(bento).frame)
    assert in_cp932.dates("datetime").iloc[-1] == pd.Timestamp("2014-09-30")
    housing = read_table(shared_data / "housing" / "cal_housing.data", columns=list("abcdefghi"))
    assert (len(housing), housing.numbers("a")[0]) == (20640, -122.23)
    assert np.isnan(read_table(shared_data / "titanic" / "train.csv").numbers("Age")).sum() == 177
