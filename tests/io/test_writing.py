import zipfile

import pandas as pd
import pytest

from profiler.errors import ProfilerError
from profiler.io import read_table, write_table, writing
from profiler.io.writing import check_table_output, write_submission

SUFFIXES = ["csv", "tsv", "jsonl", "parquet", "xlsx", "csv.gz"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_batches_make_one_table(tmp_path, suffix):
    first = pd.DataFrame({"id": ["007"], "tag": [None], "tags": [None], "score": [float("nan")]})
    second = pd.DataFrame({"id": ["1" * 18], "tag": "=1", "tags": [["a", "b"]], "score": -0.25})
    write_table(iter([first, second]), tmp_path / f"out.{suffix}")
    assert read_table(tmp_path / f"out.{suffix}").frame.to_numpy().tolist() == [
        ["007", "", "", ""],
        ["1" * 18, "=1", "a|b", "-0.25"],
    ]


def test_csv_is_safe_in_a_spreadsheet(tmp_path):
    cells = ["=1+1", "@home", "+86 1", "-a", "'=x", "-5", "+1.5e3", "it's", "a,b"]
    write_table(pd.DataFrame({"=name": cells, "n": -1}), tmp_path / "out.csv")
    written = ["'=1+1", "'@home", "'+86 1", "'-a", "''=x", "-5", "+1.5e3", "it's", '"a,b"']
    expected = "\ufeff'=name,n\n" + "".join(f"{cell},-1\n" for cell in written)
    assert (tmp_path / "out.csv").read_bytes() == expected.encode()
    assert read_table(tmp_path / "out.csv").frame["=name"].tolist() == cells


def test_a_workbook_holds_text_as_text(tmp_path):
    cells = ["=1+1", "{=1}", "http://example.com", "<r><t>a</t></r>"]
    write_table(pd.DataFrame({"text": cells, "n": 1}), tmp_path / "out.xlsx")
    with zipfile.ZipFile(tmp_path / "out.xlsx") as book:
        sheet = book.read("xl/worksheets/sheet1.xml")
    assert b"<f>" not in sheet and b"<f " not in sheet and b"hyperlink" not in sheet
    assert read_table(tmp_path / "out.xlsx").frame["text"].tolist() == cells


def test_what_a_sheet_cannot_hold_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "SHEET_ROWS", 3)
    write_table(pd.DataFrame({"a": ["x", "y"]}), tmp_path / "fits.xlsx")
    for cells in [["x", "y", "z"], ["x" * 40_000]]:
        with pytest.raises(ProfilerError, match=r"write \.csv or \.parquet"):
            write_table(pd.DataFrame({"a": cells}), tmp_path / "out.xlsx")
    assert [path.name for path in tmp_path.iterdir()] == ["fits.xlsx"]


def test_a_submission_is_exact(tmp_path):
    frame = pd.DataFrame({"id": ["-A", "B"], "age": [1, 2]})
    write_submission(frame, tmp_path / "out.csv", delimiter=" ", header=False)
    assert (tmp_path / "out.csv").read_bytes() == b"-A 1\nB 2\n"


def test_an_unknown_suffix_is_found_beforehand(tmp_path):
    with pytest.raises(ProfilerError, match=r"\.csv, \.tsv"):
        check_table_output(tmp_path / "out.xls")


@pytest.mark.parametrize(("terminal", "shown"), [(True, "\ufffd[2J\ufffd"), (False, "\x1b[2J\x9b")])
def test_control_characters_do_not_reach_a_terminal(capsysbinary, monkeypatch, terminal, shown):
    monkeypatch.setattr("sys.stdout.isatty", lambda: terminal)
    write_table(pd.DataFrame({"\x1b[2J\x9b": ["a\x1b[2J\x9b"], "n": [1]}), "-")
    assert capsysbinary.readouterr().out.decode() == f"{shown},n\na{shown},1\n"
