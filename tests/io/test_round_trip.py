"""A random table, written in each supported way, reads back as the same users or is refused."""

import bz2
import gzip
import io
import json
import lzma
import random
import zipfile

import pandas as pd
import pyarrow as pa
import pyarrow.orc
import pytest

from profiler import ProfilerError
from profiler.io import read_users

IDS = [
    lambda n: f"{n + 100:05}",
    lambda n: f"u{n}",
    lambda n: str(110101199001010011 + 97 * n),
    lambda n: f"{n * 2654435761 % 2**32:08x}" * 4,
    lambda n: f"p{n}@example.invalid",
]
CLASSES = [["f", "m"], ["男", "女"], ["1", "2", "3"], ["19-23", "24-30"], ["high school", "master"]]
HEADINGS = [
    ["user_id", "gender", "text"],
    ["用户ID", "性别", "搜索词"],
    ["openid", "group", "said"],
    ["UID", "Label", "Review"],
]
WORDS = ["口红", "篮球 直播", "iphone7", "多少钱", "how to cook", "天气预报", "12306", "显卡排行"]
MARKS = [",", "，", ";", '"', "'", "|", " ", " ", "\\", ":", "!", "[", "]"]


def random_table(rng):
    user, classes = rng.choice(IDS), rng.choice(CLASSES)
    marks = rng.sample(MARKS, 3) + ["\n"] * (rng.random() < 0.3)

    def text():
        words = rng.choices(WORDS, k=rng.randint(2, 4))
        return "".join(word + rng.choice(marks) for word in words) + rng.choice(WORDS[:2])

    rows = [
        (user(n), classes[n % len(classes)], text())
        for n in range(rng.randint(8, 40))
        for _ in range(rng.randint(1, 4))
    ]
    if rng.random() < 0.5:
        rng.shuffle(rows)
    return pd.DataFrame(rows, columns=rng.choice(HEADINGS))


def joined(frame, delimiter, header=True):
    """Lines with no quoting, where the cells allow it."""
    rows = [list(frame)] * header + frame.to_numpy().tolist()
    if any(set(cell) & {*delimiter, "\n"} for row in rows for cell in row):
        return None
    return "".join(delimiter.join(row) + "\n" for row in rows)


def boxed(frame):
    lines = joined(frame.add_prefix("t."), "|")
    rule = "+------" * 3 + "+\n"
    rows = [f"| {line.replace('|', ' | ')} |\n" for line in (lines or "").splitlines()]
    return lines and rule + rows[0] + rule + "".join(rows[1:]) + rule


def written(write):
    write(out := io.BytesIO())
    return out.getvalue()


def zipped(frame):
    def write(out):
        with zipfile.ZipFile(out, "w") as packed:
            packed.writestr("log/table.csv", csv(frame))

    return written(write)


def csv(frame, **options):
    return frame.to_csv(index=False, **options)


def escaped(frame):
    """As Spark writes it. Without an escaped quotation mark, it would be ordinary CSV."""
    frame.iloc[0, 2] += ' "新款"'
    return csv(frame, quoting=1, doublequote=False, escapechar="\\")


def parts(frame, write):
    size = len(frame) // 3 + 1
    return {f"dt=2024-03-0{n + 1}/part-0000{n}": write(frame[n * size :][:size]) for n in range(3)}


WAYS = {
    "csv": csv,
    "no header": lambda t: csv(t, header=False),
    "index": lambda t: t.to_csv(),
    "other order": lambda t: csv(t.iloc[:, ::-1]),
    "tabs": lambda t: csv(t, sep="\t"),
    "bare tabs": lambda t: joined(t, "\t"),
    "bare tabs, no header": lambda t: joined(t, "\t", header=False),
    "semicolons": lambda t: csv(t, sep=";", lineterminator="\r\n", quoting=1),
    "two pipes": lambda t: joined(t, "||"),
    "two colons": lambda t: joined(t, "::"),
    "spark escapes": escaped,
    "beeline": boxed,
    "gb18030": lambda t: csv(t).encode("gb18030"),
    "utf-16": lambda t: csv(t, sep="\t").encode("utf-16"),
    "gzip": lambda t: gzip.compress(csv(t).encode()),
    "bzip2": lambda t: bz2.compress(csv(t).encode(), 3),
    "xz": lambda t: lzma.compress(csv(t).encode()),
    "zstd": lambda t: pa.compress(csv(t).encode(), "zstd", asbytes=True),
    "zip": zipped,
    "json lines": lambda t: t.to_json(orient="records", lines=True),
    "json array": lambda t: json.dumps(t.to_dict("records"), indent=1, ensure_ascii=False),
    "parquet": lambda t: t.to_parquet(),
    "orc": lambda t: written(lambda out: pyarrow.orc.write_table(pa.table(t.to_dict("list")), out)),
    "workbook": lambda t: written(lambda out: t.to_excel(out, engine="xlsxwriter")),
    "csv parts": lambda t: parts(t, csv),
    "spark parts": lambda t: parts(t, lambda part: csv(part, header=False)),
    "hive parts": lambda t: parts(t, lambda part: joined(part, "\x01", header=False)),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_random_table_reads_back_or_is_refused(save, contents, tmp_path, way):
    tried = refused = 0
    for seed in range(12):
        frame = random_table(random.Random(f"{way} {seed}"))
        files = WAYS[way](frame)
        files = files if isinstance(files, dict) else {"data": files}
        if None in files.values():
            continue
        for name, content in files.items():
            save(content, f"{seed}/{name}")
        expected = {}
        for user, label, text in frame.to_numpy():
            expected.setdefault(user, ([], label))[0].extend(text.split("\n"))
        tried += 1
        try:
            assert contents(read_users(tmp_path / str(seed))) == expected, f"seed {seed}"
        except ProfilerError:
            refused += 1
    assert refused <= tried // 4 < tried
