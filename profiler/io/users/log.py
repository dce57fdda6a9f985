"""The rows of users' files, whatever their layout, under one set of column names."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime

import pandas as pd
import pyarrow.compute as pc

from profiler.errors import ProfilerError
from profiler.io import header as columns
from profiler.io import values
from profiler.io.decoding import TextFile, read_lines
from profiler.io.formats.opening import format_of, open_sheet
from profiler.io.formats.sheet import Sheet
from profiler.io.formats.sogou import SogouFile
from profiler.io.source import TEXT_ENCODINGS, File, Readable, Source
from profiler.io.table import data_batches
from profiler.io.times import parse_dates_as_written
from profiler.io.users.records import Options, Reading
from profiler.progress import notices

#: The names of the id and the text in a log's frames. No heading starts with a space.
ID, TEXT = " id", " text"


class UserFile:
    """One file of users or of labels, and the role of each of its columns."""

    def __init__(self, file: File, source: Source, options: Options, has_text: bool) -> None:
        self.name = file.name
        self.text = TextFile(file, source.encoding, source.encodings or TEXT_ENCODINGS)
        self.format = format_of(self.text)
        self.times: list[str] = []
        self._sheet: Sheet | None = None
        by_position = options.get("id_column") or options.get("text_columns")
        if self.format == "delimited" and has_text:
            self._sogou = SogouFile(self.text)
            self.delimiter = self._sogou.delimiter
            agreed = source.delimiter in (None, self.delimiter)
            if agreed and self._sogou.fits and (self._sogou.targets or not by_position):
                self.format, self.is_sogou = "sogou", True
                self.names = ["id", *self._sogou.targets, "text"]
                self.id: str | None = "id"
                self.texts = ["text"]
                return
        self._open_table(source, options, has_text)

    def _open_table(self, source: Source, options: Options, has_text: bool) -> None:
        given = [str(name) for name in given_columns(options)]
        own = [options.get("id_column"), *(options.get("text_columns") or ())]
        headings = [str(name) for name in [*given, *own] if name and not str(name).isdecimal()]
        sheet = open_sheet(self.text, source, [*columns.USER_NAMES, *headings])
        self._sheet, self.delimiter, self.names = sheet, sheet.delimiter or "", sheet.header.names
        self.id, self.texts, self.is_sogou = None, [], False
        if not self.names:
            return
        head = next(data_batches(sheet, overflow=True), None)
        cells = head.slice(0, 1000).to_pydict() if head else {}
        filled = {name: [c for c in cells.get(name, []) if c.strip()] for name in self.names}
        sample = columns.Sample(self.name, filled, sheet.header.cells is not None)
        self.is_sogou = sample.is_sogou
        if has_text:
            self.texts = [self.require(name) for name in options.get("text_columns") or ()]
        taken = {*self.texts, *filter(None, map(self.find, given))}
        if wanted := options.get("id_column"):
            if has_text:
                self.id = self.require(wanted)
            elif not str(wanted).isdecimal():  # a position in the data says nothing of this file
                self.id = self.find(wanted)
        self.id = self.id or sample.id_column(taken)
        self.times = [name for name in sample.time_columns() if name not in [self.id, *self.texts]]
        if has_text and (wanted := options.get("time_column")):
            self.times.insert(0, self.require(wanted))
        if has_text and not self.texts:
            self.texts = sample.text_columns({*taken, *self.times, self.id or ""})

    def find(self, column: str | int) -> str | None:
        """This file's name for a column, if it has it."""
        return columns.find_column(self.names, column)

    def require(self, column: str | int) -> str:
        """This file's name for a column."""
        return columns.require_column(self.names, column, self.name)

    def frames(self, wanted: Iterable[str], texts: bool) -> Iterator[pd.DataFrame]:
        """The id, the time, the ``wanted`` columns and perhaps `TEXT`, indexed by row number."""
        if self._sheet is None:
            for frame in self._sogou.frames(texts):
                yield frame.assign(**{TEXT: frame["text"]}) if texts else frame
            return
        names = list(dict.fromkeys(filter(None, [self.id, *self.times[:1], *wanted, columns.ROW])))
        spaced = any(cell.startswith(" ") for cell in (self._sheet.header.cells or ())[1:])
        for table in data_batches(self._sheet, overflow=self.names[-1] in self.texts):
            chosen = table.select(names)
            if texts:
                cells = [table[name] for name in self.texts]
                if spaced:  # typed as "id, text"
                    cells = [pc.replace_substring_regex(one, "^ ", "") for one in cells]
                chosen = chosen.append_column(TEXT, pc.binary_join_element_wise(*cells, "\t"))
            yield chosen.to_pandas().set_index(columns.ROW)


def given_columns(options: Options) -> list[str]:
    """The columns that the caller named as targets or features."""
    roles = [options.get("targets"), options.get("multi_label"), options.get("numeric")]
    return [name for names in [*roles, options.get("features")] for name in names or ()]


class Log:
    """Several files read as one, without excluded users or rows outside the time window."""

    def __init__(self, source: Source, options: Options, has_text: bool = True) -> None:
        self.name = source.name
        opened = (UserFile(file, source, options, has_text) for file in source.files)
        self.files = [file for file in opened if file.names]
        if not self.files:
            raise ProfilerError(f"{self.name} is empty")
        self.first = self.files[0]
        self.reading = Reading([file.name for file in self.files], self.first.format)
        self._since = time_bound(options.get("since"), "--since") if has_text else None
        self._until = time_bound(options.get("until"), "--until") if has_text else None
        exclude = options.get("exclude")
        self.excluded = read_ids(exclude, options.get("id_column")) if exclude else frozenset()
        if self.first.id is None:
            if not has_text:
                raise ProfilerError(f"{self.name} has no column of user ids; use --id-column")
            notices.info("%s has no id column: each row is a user, numbered from 1", self.name)

    def frames(self, wanted: Sequence[str], texts: bool) -> Iterator[tuple[str, pd.DataFrame]]:
        """File names and frames of `ID`, the wanted columns and, if asked for, `TEXT`."""
        reading, excluded = self.reading, set()
        reading.rows = reading.rows_without_id = reading.rows_outside_window = 0
        for file in self.files:
            names = {name: file.require(name) for name in wanted}
            for own in file.frames(names.values(), texts):
                frame = pd.DataFrame({ID: self._ids(file, own)} | {n: own[names[n]] for n in names})
                if texts:
                    frame[TEXT] = own[TEXT]
                keep = frame[ID] != ""
                reading.rows += len(frame)
                reading.rows_without_id += int((~keep).sum())
                if self._since or self._until:
                    inside = self._in_window(file, own)
                    reading.rows_outside_window += int((~inside).sum())
                    keep &= inside
                if self.excluded:
                    opted_out = among(frame[ID], self.excluded)
                    excluded.update(frame[ID][opted_out].unique())
                    reading.excluded_users = len(excluded)
                    keep &= ~opted_out
                self._note_decoding()
                if keep.any():
                    yield file.name, frame if keep.all() else frame[keep]
        self._note_decoding()

    def _note_decoding(self) -> None:
        self.reading.delimiter = self.first.delimiter or None
        if self.first.format not in ("parquet", "workbook"):
            self.reading.encoding = self.first.text.encoding or "utf-8"
        self.reading.invalid_characters = sum(file.text.invalid for file in self.files)

    def _ids(self, file: UserFile, own: pd.DataFrame) -> pd.Series:
        if file.id is None:
            return (pd.Series(range(1, len(own) + 1), own.index) + self.reading.rows).astype("str")
        ids = own[file.id].str.strip().str.lstrip("\ufeff")
        if (rounded := ids.str.fullmatch(r"[0-9]\.[0-9]+[Ee]\+[0-9]+")).any():
            raise ProfilerError(
                f"{file.name}, row {rounded.idxmax()}: the id {ids[rounded].iloc[0]!r} was rounded "
                "by a spreadsheet, which merges users; export the ids again as text"
            )
        return ids

    def _in_window(self, file: UserFile, own: pd.DataFrame) -> pd.Series:
        if not file.times:
            raise ProfilerError(f"--since and --until need a time column, and {file.name} has none")
        times = values.checked(
            own[file.times[0]], parse_dates_as_written, "date", values.rows_of(file.name)
        )
        return times.between(self._since or pd.Timestamp.min, self._until or pd.Timestamp.max)


def time_bound(time: str | date | None, option: str) -> pd.Timestamp | None:
    """The first time that --since keeps, or the last that --until does."""
    if time is None:
        return None
    parsed: pd.Timestamp = parse_dates_as_written(pd.Series([str(time)])).iloc[0]
    if pd.isna(parsed):
        raise ProfilerError(f"{option} must be a date such as 2024-03-01, not {time!r}")
    has_clock = isinstance(time, datetime) or re.search(r":|\d[ T]\d\d?$|^\d{10}", str(time))
    if option == "--until" and not has_clock:
        return parsed + pd.Timedelta(days=1, microseconds=-1)
    return parsed


def id_keys(ids: pd.Series) -> pd.Series:
    """Ids as two files are matched by: pandas writes 7 as 7.0 in a column that has gaps."""
    return ids.str.replace(r"^([0-9]+)\.0$", r"\1", regex=True)


def among(ids: pd.Series, keys: frozenset[str]) -> pd.Series:
    """Like ``isin``, which would hash all of ``keys`` again for each batch."""
    codes, distinct = pd.factorize(ids)
    found = [key in keys for key in id_keys(pd.Series(distinct, dtype="str")).tolist()]
    return pd.Series(pd.array(found, bool).to_numpy()[codes], ids.index)


def read_ids(data: Readable, id_column: str | int | None = None) -> frozenset[str]:
    """The ids in a plain list, or in the id column of a table.

    With no heading that names the ids, the first cell of every row counts: to take a heading for
    an id costs nothing, and to take an id for a heading would profile someone who opted out.
    """
    ids: list[str] = []
    source = Source.of(data)
    own = [] if id_column is None or str(id_column).isdecimal() else [str(id_column)]
    headings = [*own, *columns.ID_NAMES]
    for file in source.files:
        text = TextFile(file, source.encoding, TEXT_ENCODINGS)
        sheet = open_sheet(text, source, headings)
        names = sheet.header.names
        found = (columns.find_column(names, name) for name in headings)
        column = next(filter(None, found), None)
        if column is None and sheet.format == "delimited":
            lines = read_lines(file.path, text.encoding)
            ids += [cell.strip(' "') for line in lines for cell in re.split("[,;\t\x01]", line)[:1]]
        elif names:
            ids += [] if column else names[:1]
            for table in data_batches(sheet):
                ids += table[column or names[0]].to_pylist()
    return frozenset(id_keys(pd.Series(ids, dtype="str").str.strip()).tolist())
