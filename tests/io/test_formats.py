"""From bytes to a sheet of strings."""

import bz2
import gzip
import io
import json
import pickle
import sqlite3
import tarfile
import zipfile
from contextlib import closing
from datetime import UTC, datetime
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet
import pytest
import xlsxwriter

from profiler.errors import AmbiguousError, ProfilerError
from profiler.io.decoding import TextFile
from profiler.io.formats.detect import open_sheet
from profiler.io.source import ENCODINGS, Source

NAMES = ["user_id", "gender", "text"]
ROWS = [["007", "f", "口红, 推荐"], ["8", "", 'say "hi", a|b'], ["9", "m", "[哈哈]"]]
FRAME = pd.DataFrame(ROWS, columns=NAMES)
CSV = FRAME.to_csv(index=False).encode()
RULE = "+------------+-----------+----------+\n"
BOXED = [f"| {user}  | {label or 'NULL'} | {text}  |\n" for user, label, text in ROWS]
HEADINGS = RULE + "| t.user_id  | t.gender  | t.text   |\n" + RULE


def opened(path, **options):
    source = Source(path, **options)
    return open_sheet(TextFile(source.files[0], None, ENCODINGS), source, NAMES)


def rows_of(sheet, columns=None):
    tables = sheet.batches(overflow=True, columns=columns)
    return [list(row.values())[:-1] for table in tables for row in table.to_pylist()]


def zipped(members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return packed.getvalue()


def written(write, table, **options):
    write(table, out := io.BytesIO(), **options)
    return out.getvalue()


FORMS = {
    "bzip2 -1": bz2.compress(CSV, 1),
    "zstd": pa.compress(CSV, "zstd", asbytes=True),
    "two zstd frames": b"".join(pa.compress(b, "zstd", asbytes=True) for b in (CSV[:9], CSV[9:])),
    "zip": zipped({"a/": "", "a/x.csv": CSV, "__MACOSX/a/._x.csv": "?", "README.txt": "hi"}),
    "gzip in a zip": zipped({"x.csv.gz": gzip.compress(CSV)}),
    "parquet in a zip": zipped({"x.parquet": FRAME.to_parquet()}),
    "orc": written(
        pyarrow.orc.write_table, pa.table(dict(zip(NAMES, zip(*ROWS, strict=True), strict=True)))
    ),
    "||": "".join("||".join(row) + "\n" for row in [NAMES, *ROWS]),
    "::": "".join("::".join(row) + "\r\n" for row in [NAMES, *ROWS]),
    "spark": CSV.replace(b'""', b'\\"'),
    "json": FRAME.to_json(orient="records"),
    "pretty json": FRAME.to_json(orient="records", indent=2, force_ascii=False),
    "pretty objects": "\n".join(json.dumps(row, indent=1) for row in FRAME.to_dict("records")),
    "box": "Connecting\n" + HEADINGS + "".join(BOXED) + RULE + "3 rows selected (0.1 seconds)\n",
    "paged box": HEADINGS + BOXED[0] + HEADINGS + "".join(BOXED[1:]) + RULE,
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_sheet(save, small_blocks, form):
    sheet = opened(save(FORMS[form], "data"))
    assert (sheet.header.names, rows_of(sheet)) == (NAMES, ROWS)
    assert rows_of(sheet, ["text", "user_id"]) == [[text, user] for user, _, text in ROWS]
    assert rows_of(sheet, []) == [[], [], []]


def test_a_given_delimiter_of_two_characters_inside_a_quoted_cell(save):
    sheet = opened(save('user_id::text\n1::"std::map"\n2::a::b\n'), delimiter="::")
    assert rows_of(sheet) == [["1", "std::map"], ["2", "a::b"]]


def test_one_bar_is_the_delimiter_though_a_column_is_empty(save):
    assert rows_of(opened(save("1|a||x\n2|b||y\n")))[0] == ["1", "a", "", "x"]


@pytest.mark.parametrize("backslash", [True, False])
def test_both_ways_to_escape_a_mark(save, small_blocks, backslash):
    texts = ['"a", b', "C:\\", '27"', 'x \\"y\\",z', 'one "1"\ntwo'] * 40
    cells = [
        t.replace("\\", "\\\\").replace('"', '\\"') if backslash else t.replace('"', '""')
        for t in texts
    ]
    data = "user_id,text\n" + "".join(f'{n},"{cell}"\n' for n, cell in enumerate(cells))
    assert [text for _, text in rows_of(opened(save(data)))] == texts


@pytest.mark.parametrize(
    "rows",
    [
        ['alice,"best lipstick', "bob88,nba scores", 'carol,monitor 27"', "dave,masks"],
        ['张三,"口红', "李四,篮球, 新闻", '王五,显示器27"', "赵六,面膜"],
        ['Mary Ann,"a', "Bo,b", 'Cy,c"', "Di,d"],
        ['1,"a', "2,b", '3,c"', "4,d"],
    ],
)
@pytest.mark.parametrize("delimiter", [",", "\t", "||"])
def test_rows_inside_a_quoted_cell_are_ambiguous(save, small_blocks, rows, delimiter):
    lines = ["user_id,text", '0,"one\ntwo"', *[rows[-1]] * 50, *rows]
    path = save("\n".join(line.replace(",", delimiter, 1) for line in lines))
    with pytest.raises(AmbiguousError, match="row 53:") as refusal:
        rows_of(opened(path))
    as_text, quoted = refusal.value.readings.values()
    assert rows_of(opened(path, **as_text))[-4:] == [row.split(",", 1) for row in rows]
    assert len(rows_of(opened(path, **quoted))) == 53


@pytest.mark.parametrize(
    ("ids", "text"),
    [
        (["1", "2"], "hi\nok,thanks"),
        (["u1", "u2"], "hi\nok,thanks"),
        (["ann", "bob"], "Dear Bo,\nwell, thanks\nfor all of the fish, and more"),
        (["ann", "bob"], "早\n今天,天气好"),
        (["张三", "李四"], "早\n今天天气好，我们去吧,好的"),
        (["1", "2"], "Prices\n1,200 yuan\nor so\nthey say"),
    ],
)
@pytest.mark.parametrize("columns", [["user_id", "text"], ["text", "user_id"]])
def test_real_text_of_several_lines_reads_unasked(save, ids, text, columns):
    frame = pd.DataFrame({"user_id": ids, "text": [text, "b"]})[columns]
    assert rows_of(opened(save(frame.to_csv(index=False)))) == frame.to_numpy().tolist()


@pytest.mark.parametrize(
    "lines",
    [
        ["Great phone, works well", "Too slow, too big, too dear", "Fine", "Well, it works"],
        ["Great phone, works well", "Too slow, sadly", "Not bad at all, really"],
        ['"Best ever', "so so", 'a monitor of 27"', 'he said "no", twice'],
        ["周末想买面膜,感觉还不错", "刚刚试了机油,价格有点贵", "终于等到篮球,下次再看看"],
        ["周末想买面膜", "刚刚试了\t机油", "终于等到篮球;好", "iphone7 多少钱,贵吗"],
    ],
)
def test_a_text_a_line_is_not_split(save, lines):
    sheet = opened(save("\n".join(lines)), header=False)
    assert (sheet.delimiter, rows_of(sheet)) == (None, [[line] for line in lines])


def test_one_column_saved_as_csv_is_unquoted(save):
    texts = ["a, b", "one\ntwo", 'say "hi"', "plain"]
    data = pd.DataFrame({"text": texts}).to_csv(index=False)
    assert rows_of(opened(save(data))) == [[text] for text in texts]
    with pytest.raises(AmbiguousError, match="row 2"):
        rows_of(opened(save('text\n"best\nnba\nmonitor 27"\n"a saying"\n')))


@pytest.mark.parametrize("step", [1, -1])
def test_a_label_and_a_text_that_has_commas(save, step):
    rows = [["好坏"[n % 2], f"第{n}个东西,还行"][::step] for n in range(12)]
    assert rows_of(opened(save("\n".join(map("\t".join, rows))), header=False)) == rows


def test_fasttext(save):
    lines = ["__label__a x, y", "__label__a , __label__b , z", "at end __label__c", "no label"]
    sheet = opened(save("\r\n".join([*lines, "__label__1\tw"])))
    assert (sheet.format, sheet.header.names) == ("fasttext", ["label", "text"])
    expected = [["a", "x, y"], ["a|b", "z"], ["c", "at end"], ["", "no label"], ["1", "w"]]
    assert rows_of(sheet) == expected


def test_json_lists_in_cells(save):
    cells = {'["a", null,"b"]': "a\t\tb", "[]": "", "[1,02]": "[1,02]", "[3, 4]": "3\t4"}
    cells |= {text: text for text in ["[口红+推荐]", "[12306]", '["a"] or ["b"]']}
    frame = pd.DataFrame({"user_id": "1", "text": list(cells)})
    for data in [frame.to_csv(index=False), frame.to_parquet(index=False)]:
        assert [text for _, text in rows_of(opened(save(data)))] == list(cells.values())


def test_parquet_columns_of_every_type(save):
    noon = datetime(2024, 3, 1, 12)
    cells = {
        "whole": (pa.array([Decimal(70)], pa.decimal128(20, 3)), "70"),
        "small": (pa.array([Decimal("1E-9")]), "0.000000001"),
        "bytes": (pa.array([b"\xff\0"]), "ff00"),
        "string as bytes": (pa.array(["天".encode()]), "天"),
        "struct": (pa.array([{"a": 1}]), "{'a': 1}"),
        "lists": (pa.array([[[1.0, 2.5], [3.0]]]), "1\t2.5\t3"),
        "naive": (pa.array([noon], pa.timestamp("ms")), "2024-03-01 12:00:00.000"),
        "zoned": (
            pa.array([noon.replace(tzinfo=UTC)], pa.timestamp("ms", "+08:00")),
            "2024-03-01 20:00:00.000+0800",
        ),
    }
    table = pa.table({name: column for name, (column, _) in cells.items()})
    path = save(written(pyarrow.parquet.write_table, table))
    assert rows_of(opened(path)) == [[text for _, text in cells.values()]]
    path = save(written(pyarrow.parquet.write_table, table, use_deprecated_int96_timestamps=True))
    assert rows_of(opened(path), ["naive"]) == [["2024-03-01 12:00:00.000000Z"]]


def test_an_unused_parquet_column_is_not_decoded(save):
    table = pa.table({"user_id": ["1"], "blob": [b"x" * 999]})
    data = bytearray(written(pyarrow.parquet.write_table, table, use_dictionary=False))
    blob = pyarrow.parquet.ParquetFile(io.BytesIO(data)).metadata.row_group(0).column(1)
    data[blob.data_page_offset : blob.data_page_offset + 20] = b"\xff" * 20
    assert rows_of(opened(save(bytes(data))), ["user_id"]) == [["1"]]


def test_a_visible_sheet_and_its_long_numbers(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        old, new = book.add_worksheet(), book.add_worksheet()
        old.write_row(0, 0, NAMES)
        new.write_column(0, 0, ["user_id", 123456789012345, 1234567890123450, "1234567890123456"])
        new.activate()
        old.hide()
    expected = [["123456789012345"], ["1.23456789012345e+15"], ["1234567890123456"]]
    assert rows_of(opened(tmp_path / "a.xlsx")) == expected


def tarred():
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("a.csv"))
    return out.getvalue()


def database():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE TABLE users (id)")
        return connection.serialize()


REFUSED = [
    (pickle.dumps(ROWS), "pickle"),
    (tarred(), "tar archive"),
    (database(), "SQLite"),
    (written(pd.DataFrame.to_feather, FRAME), "Feather"),
    (b"7z\xbc\xaf\x27\x1c\0\4", "7z"),
    (b"%PDF-1.7\n", "PDF"),
    (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1\0\0\0\1\x08\x06\0\0\0", "png"),
    (b"\xff\xd8\xff\xe0\0\x10JFIF\0\1\1\0\0\1\0\1\0\0\xff\xdb", "jpeg"),
    (FRAME.to_html(), "HTML"),
    ('<?xml version="1.0"?>\n<a/>', "XML"),
    (zipped({"[Content_Types].xml": "", "word/document.xml": ""}), "Word"),
    (zipped({"model.json": "{}", "seal": ""}), "profiler model"),
    (zipped({"a.csv": CSV, "b.csv": CSV}), "zip of 2 files .'a.csv', 'b.csv'"),
    (FORMS["zstd"][:-5], "cut short"),
    (f"```json\n{FORMS['json']}\n```", "JSON under a comment"),
    (FORMS["json"][:-1], "not one whole JSON"),
    (HEADINGS + BOXED[0], "cut short"),
    (json.dumps(FRAME.to_dict("list")), "orient='records'"),
    *(
        (FRAME.to_json(orient=orient, indent=indent), "orient='records'")
        for orient in ["columns", "index", "split", "table", "values"]
        for indent in [0, 2]
    ),
]


@pytest.mark.parametrize(("data", "name"), REFUSED, ids=[name for _, name in REFUSED])
def test_what_is_not_read_is_refused_by_name(save, data, name):
    with pytest.raises(ProfilerError, match=name):
        rows_of(opened(save(data, "data")))


def test_a_json_array_across_blocks(save, small_blocks):
    records = [{"user_id": n, "text": "], [" * (n % 90)} for n in range(300)]
    assert rows_of(opened(save(json.dumps(records)))) == [
        [str(r["user_id"]), r["text"]] for r in records
    ]
    assert rows_of(opened(save(json.dumps([*range(900)]), "ids.json"))) == [
        [str(n)] for n in range(900)
    ]


@pytest.mark.parametrize("header", ["", "编号,微博\n"])
def test_a_tab_after_each_id_is_not_the_delimiter(save, header):
    data = header + "".join(f"400000000000010{n}\t,天气\n" for n in range(30))
    assert opened(save(data)).delimiter == ","


@pytest.mark.parametrize("compression", ["zlib", "snappy", "zstd"])
def test_compressed_orc(save, compression):
    table = pa.table({"text": [f"word {n}" for n in range(30_000)], "blob": [b"\xff"] * 30_000})
    sheet = opened(save(written(pyarrow.orc.write_table, table, compression=compression)))
    assert rows_of(sheet, ["text"]) == [[text] for text in table["text"].to_pylist()]
