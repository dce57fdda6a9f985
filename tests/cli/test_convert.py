import resource
import subprocess
import sys

import pytest
from click.testing import CliRunner

from profiler.cli.main import cli

TRAIN = "A1\t1\t2\t0\t=天气\t地图\nB2\t0\t0\t0\t股票\n".encode("gb18030")


def convert(*arguments, **settings):
    return CliRunner().invoke(cli, ["convert", *map(str, arguments)], **settings)


def test_every_user_is_written_with_unknowns_empty(tmp_path):
    assert convert("-", "-o", tmp_path / "out.csv", input=TRAIN).exit_code == 0
    assert (tmp_path / "out.csv").read_text("utf-8-sig") == (
        "user_id,age,gender,education,text\nA1,1,2,,'=天气\t地图\nB2,,,,股票\n"
    )


def test_a_row_a_text_on_standard_output():
    result = convert("-", "-o", "-", "--row-per-text", "--target", "age", input=TRAIN)
    assert result.stdout == "user_id,age,text\nA1,1,=天气\nA1,1,地图\nB2,,股票\n"
    assert "left out the columns" in result.stderr


def test_the_input_is_never_overwritten(tmp_path):
    path = tmp_path / "users.tsv"
    path.write_bytes(TRAIN)
    result = convert(path, "-o", path)
    assert (result.exit_code, path.read_bytes()) == (2, TRAIN)
    assert "also an input" in result.stderr


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_a_full_disk_is_one_message_and_leaves_the_old_file(tmp_path, suffix):
    data, output = tmp_path / "in.csv", tmp_path / f"out.{suffix}"
    data.write_text("id,text\n" + "".join(f"{n},w{n**7}\n" for n in range(3000)))
    output.write_text("old")
    result = subprocess.run(
        [sys.executable, "-B", "-m", "profiler", "convert", data, "-o", output],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)),
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "cannot write" in result.stderr
    assert (sorted(tmp_path.iterdir()), output.read_text()) == ([data, output], "old")


def test_columns_with_no_role_and_the_label_na_are_kept():
    log = (
        "user_id,region,time,city,text\n"
        "1,NA,2024-03-01,a,x\n2,EU,2024-03-01,b,y\n1,NA,2024-03-02,c,z\n"
    )
    result = convert("-", "-o", "-", input=log)
    assert (result.stdout, "left out" in result.stderr) == (log, False)
