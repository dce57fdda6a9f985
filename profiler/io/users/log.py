"""The files of a run as one log: one schema, clean ids, and only the rows that are wanted."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any

import pandas as pd

from profiler.errors import AmbiguousError, ProfilerError
from profiler.io import fields, headings, ids, schema
from profiler.io.event_columns import names_events
from profiler.io.events import read_events
from profiler.io.evidence import Sample
from profiler.io.header import Headings
from profiler.io.source import SOURCE_OPTIONS, Readable, Source
from profiler.io.strings import STRING, to_arrow, to_pandas
from profiler.io.times import Window
from profiler.io.users.file import (
    UserFile,
    open_files,
    sample_of,
    without_guessed_header,
    written_cells,
)
from profiler.io.users.joins import Join, needed_joins, open_tables, plan_joins, rows_at_once
from profiler.io.users.optout import OptOut
from profiler.io.users.records import ID, ONCE, TEXT, Options, Reading
from profiler.io.values import rows_of

_ID_OPTIONS = ("id_column", "no_id", "id_from_file")


class Log:
    """Several files read as one, without excluded users or rows outside the time window.

    With ``lenient``, a file may lack the side columns and the time, as one of unlabelled users may.
    """

    def __init__(self, name: str, files: list[UserFile], lenient: bool = False) -> None:
        self.name, self.files, self._lenient = name, files, lenient
        #: That of the first file. The others have the same roles, perhaps under other headings.
        self.schema = files[0].schema
        self.reading = Reading([file.name for file in files], files[0].format)
        self.headings = self.schema.headings.of(files[0].name)
        #: The side columns, as the caller named them.
        self.features: list[str] = []
        self.window: Window | None = None
        self.opt_out: OptOut | None = None
        #: The joins of each file, and the first rows of the first layout.
        self.joins: dict[UserFile, list[Join]] = {}
        self.sample: Sample | None = None

    @classmethod
    def of_users(cls, data: Readable, options: Options, lenient: bool = False) -> "Log":
        """Open the data, and decide its schema."""
        source = Source.of(data, **{name: options.get(name) for name in SOURCE_OPTIONS})
        trained = options.get("schema")
        timezone = source.timezone or (trained and trained.timezone) or None
        window = Window.of(options.get("since"), options.get("until"), timezone)
        by_position = any(map(options.get, ("id_column", "text_columns")))
        by_position |= names_events(options) or bool(trained and trained.has_events)
        expected = schema.expected_headings(options, trained)
        files = open_files(source, expected, sogou=True, prefer_table=by_position)
        joins, sample = _decide_schemas(source, files, options, lenient)
        log = cls(source.name, files, lenient)
        log.joins, log.sample = joins, sample
        log.window, log.features = window, list(dict.fromkeys(options.get("features") or ()))
        find = log.headings.find if lenient else log.headings.require
        log.settle(timezone=timezone, features=[*filter(None, map(find, log.features))])
        if clash := [name for name in log.features if fields.kind_of(name)]:
            raise ProfilerError(f"a side column cannot be named {clash[0]!r}")
        if not any(map(options.get, _ID_OPTIONS)):
            log._refuse_doubtful_ids()
        if exclude := options.get("exclude"):
            if log.schema.ids == "row":
                raise ProfilerError(
                    f"--exclude needs user ids, and the users of {log.name} are numbered rows; "
                    "name the ids with --id-column or --id-from-file"
                )
            log.opt_out = OptOut.read(exclude, log.schema, log._first_ids())
        return log

    def labels_in(self, path: Readable, options: Options) -> "Log":
        """Open a table of these users' labels."""
        source = Source.of(path, quotes=options.get("quotes"))
        expected = [*schema.expected_headings(options, None), *filter(None, [self.schema.id])]
        files = open_files(source, expected, sogou=False)
        files = [without_guessed_header(file, source) for file in files]
        examples = self._first_ids()
        for group in _layouts(source, files):
            decided = schema.decide_labels_schema(sample_of(group), options, self.schema, examples)
            for file in group:
                file.schema = decided
        labels = Log(source.name, files)
        labels.opt_out = self.opt_out and self.opt_out.copy()
        return labels

    def settle(self, **roles: Any) -> None:
        """Add to the schema what has become known."""
        self.schema = replace(self.schema, **roles)
        self.reading.columns = self.schema.roles

    def refuse_labels_of_files(self, labelled: pd.Index, options: Options) -> None:
        """Labels that go by the files' names would be given to the wrong users, or to none."""
        guessed = self._has_weak_ids and not any(map(options.get, _ID_OPTIONS))
        files = self._file_ids if guessed and len(self.files) > 1 else []
        if 2 * sum(user in labelled for user in files) > len(files):
            raise self._doubt_about_files(f"the labels go by the file names of {self.name}")

    def has(self, column: str) -> bool:
        """Whether every file has a column."""
        return all(one.find(column) for one in self._headings)

    def frames(
        self, wanted: Sequence[str], texts: bool, named_fields: bool = True
    ) -> Iterator[tuple[str, pd.DataFrame]]:
        """File names and frames of `ID`, the wanted columns and, if asked for, `TEXT`.

        With the text come the ``named_fields``, and the texts that count `ONCE`.
        """
        with ExitStack() as held:
            for table in {join.table for joins in self.joins.values() for join in joins}:
                table.rows = table.unmatched = 0
                held.callback(table.close)
            yield from self._frames(wanted, texts, texts and named_fields)

    def _frames(
        self, wanted: Sequence[str], texts: bool, named_fields: bool
    ) -> Iterator[tuple[str, pd.DataFrame]]:
        reading = self.reading
        reading.rows = reading.rows_without_id = reading.rows_outside_window = 0
        for number, (file, columns) in enumerate(zip(self.files, self._headings, strict=True)):
            find = columns.find if self._lenient else columns.require
            own = {name: find(name) for name in wanted}
            own |= field_sources(self.schema, file.schema) if named_fields else {}
            time, where = self._time_of(file), rows_of(file.name)
            window = self.window and replace(self.window, day_first=file.schema.day_first)
            read_by = replace(file.schema, timezone=self.schema.timezone)
            needed = list(dict.fromkeys(filter(None, [file.schema.id, time, *own.values()])))
            for rows in self._joined_rows(file, needed, texts):
                users = self._ids(number, rows)
                keep = users != ""
                reading.rows += len(rows)
                reading.rows_without_id += int((~keep).sum())
                if self.opt_out:
                    keep &= ~self.opt_out.covers(users)
                if window and time:
                    inside = window.contains(rows[time], where)
                    reading.rows_outside_window += int((~inside).sum())
                    keep &= inside
                self._update_reading(file)
                if not keep.any():
                    continue
                rows, users = (rows, users) if keep.all() else (rows[keep], users[keep])
                blank = pd.Series("", rows.index, STRING) if not all(own.values()) else None
                cells = {new: rows[old] if old else blank for new, old in own.items()}
                for name in fields.event_fields(own) if named_fields else ():
                    cells[name] = read_events(name, cells[name], read_by, where)
                cells |= {TEXT: rows[TEXT]} if texts else {}
                yield file.name, pd.DataFrame({ID: users, **cells}, copy=False)
        reading.invalid_characters = sum(file.text.invalid for file in self.files)

    def _joined_rows(
        self, file: UserFile, needed: list[str], texts: bool
    ) -> Iterator[pd.DataFrame]:
        """A file's rows with the ``needed`` columns, whichever table has them."""
        own = file.schema
        of_items = [n for n in own.texts if texts and n in own.joins and n not in own.user_texts]
        steps = needed_joins(self.joins.get(file, ()), [*needed, *of_items], every=texts)
        stored = dict.fromkeys([*needed, *(join.by for join, _ in steps)])
        batches = file.frames([name for name in stored if name not in own.joins], texts)
        size = rows_at_once(steps)
        for rows in (one.iloc[n : n + size] for one in batches for n in range(0, len(one), size)):
            for join, columns in steps:
                rows = join.add(rows, columns, join.separator(own), file.name)
                for name in set(columns) & set(own.texts):
                    rows[name] = to_pandas(written_cells(to_arrow(rows[name]))).array
            for name in of_items:
                rows[TEXT] = (rows[TEXT] + "\t").str.lstrip("\t") + rows[name]
            yield rows

    def _first_ids(self) -> list[str]:
        """Some of the ids, by which another table's column of ids is known."""
        filters, self.window, self.opt_out = (self.window, self.opt_out), None, None
        heads = [frame[ID].unique()[:1000] for _, frame in islice(self.frames([], False), 1)]
        self.window, self.opt_out = filters
        return [user for head in heads for user in head]

    @cached_property
    def _file_ids(self) -> list[str]:
        """The user of each file, where a file is a user."""
        return ids.ids_from_files(file.name for file in self.files)

    @property
    def _has_weak_ids(self) -> bool:
        """Whether the ids are row numbers, or may be the ids of posts."""
        named = headings.key(self.schema.id or "") in {*headings.ID_NAMES} - {*headings.PLAIN_IDS}
        return self.schema.ids != "file" and not (named or self.schema.is_sogou)

    def _doubt_about_files(self, cause: str) -> AmbiguousError:
        """The choice between a user a file and the ids that were found."""
        readings: dict[str, dict[str, object]] = {"each file is a user": {"id_from_file": True}}
        if user := self.schema.id:
            readings[f"{user!r} names the user"] = {"id_column": user}
        else:
            readings["each row is a user"] = {"no_id": True}
        return AmbiguousError(cause, readings)

    @cached_property
    def _headings(self) -> list[Headings]:
        return [file.schema.headings.of(file.name) for file in self.files]

    def _refuse_doubtful_ids(self) -> None:
        by_way = {file.schema.ids: file.name for file in self.files}
        if len(by_way) > 1:
            raise AmbiguousError(
                f"{by_way.get('column')} has a column of user ids, and "
                f"{by_way.get('row') or by_way.get('file')} has none",
                {"each row is a user": {"no_id": True}, "each file is": {"id_from_file": True}},
            )
        if self._has_weak_ids and len(self.files) > 1 and ids.look_like_user_ids(self._file_ids):
            raise self._doubt_about_files(f"the files of {self.name} are named like users")
        if self._has_weak_ids and self.schema.id and len(self.files) > 1:
            tables = [one for one in self.files[:20] if one.schema.id in one.names]
            columns = (sample_of([one]).columns[one.schema.id or ""] for one in tables)
            starts = [one.values[0] for one in columns if one.is_counter and len(one.values) > 2]
            if len(set(starts)) < len(starts):
                user = self.schema.id
                raise AmbiguousError(
                    f"{user!r} counts the rows afresh in each file of {self.name}",
                    {
                        "each row is a user": {"no_id": True},
                        "the same number is the same user": {"id_column": user},
                    },
                )

    def _time_of(self, file: UserFile) -> str | None:
        if self.window and not file.schema.time and not self._lenient:
            raise ProfilerError(
                f"--since and --until need a time column, and {file.name} has none; "
                "name it with --time-column"
            )
        return file.schema.time if self.window else None

    def _ids(self, number: int, rows: pd.DataFrame) -> pd.Series:
        file = self.files[number]
        if file.schema.ids == "file":
            return pd.Series(self._file_ids[number], rows.index, dtype=STRING)
        if file.schema.id is None:
            first = self.reading.rows + 1
            return pd.Series(range(first, first + len(rows)), rows.index).astype(STRING)
        return ids.clean_ids(rows[file.schema.id], rows_of(file.name))

    def _update_reading(self, file: UserFile) -> None:
        if file is self.files[0]:
            self.reading.delimiter = file.delimiter or None
            if file.format not in ("parquet", "orc", "workbook"):
                self.reading.encoding = file.text.encoding or "utf-8"
        self.reading.joins = [join.counts() for join in self.joins.get(self.files[0], ())]
        if self.opt_out:
            self.reading.excluded_users = self.opt_out.excluded
            self.reading.unmatched_exclusions = self.opt_out.unmatched


def field_sources(first: schema.Schema, own: schema.Schema) -> dict[str, str | None]:
    """The column of ``own`` for each field of ``first``, and each text that counts once a user."""
    once = {ONCE + name: own.headings.named(name) for name in first.user_texts}
    return once | {
        name: own.fields[name]
        for name, column in first.fields.items()
        if not (fields.kind_of(name) == fields.TEXT and column in first.user_texts)
    }


def _layouts(source: Source, files: list[UserFile]) -> list[list[UserFile]]:
    """The files grouped by their columns, those with a header first."""
    if not files:
        raise ProfilerError(f"{source.name} is empty")
    groups: dict[tuple[str, ...], list[UserFile]] = {}
    for file in files:
        groups.setdefault((str(file.format == "sogou"), *file.names), []).append(file)
    return sorted(groups.values(), key=lambda group: not group[0].has_header)


def _decide_schemas(
    source: Source, files: list[UserFile], options: Options, lenient: bool
) -> tuple[dict[UserFile, list[Join]], Sample | None]:
    """One schema for each layout. A later layout follows the first, as new data follows a model.

    Gives each file's joins, and the first layout's sample.
    """
    trained, first, first_sample = options.get("schema"), None, None
    layouts = _layouts(source, files)
    tables, joins = open_tables(options.get("join") or (), layouts[0]), {}
    for group in layouts:
        known = first or trained
        planned = plan_joins(tables, group[0], known.joins if known else {}, lenient)
        joined = {name: (one.table.sample, one.by) for one in planned for name in one.columns}
        if group[0].format == "sogou":
            decided = schema.sogou_schema(group[0].names, options)
            keys = {name: by for name, (_, by) in joined.items()}
            decided = replace(decided, columns=[*decided.columns, *joined], joins=keys)
        else:
            for file in group:
                file.refuse_doubtful_header()
            sample = sample_of(group)
            sample.joined = joined
            if first_sample and not sample.has_header:
                _refuse_other_order(first_sample, sample)
            decided = schema.decide_schema(sample, options, known, lenient)
            first = first or replace(decided, classes=trained.classes if trained else {})
            first_sample = first_sample or sample
        for file in group:
            file.schema, joins[file] = decided, planned
    return joins, first_sample


def _refuse_other_order(first: Sample, later: Sample) -> None:
    """A file without a header is read in the first file's order, if its values allow it."""
    if len(first.columns) != len(later.columns):
        return
    few = {one.name: set(one.values) for one in first if one.repeats and not one.is_varied}
    for own, column in zip(first, later, strict=True):
        values = set(column.values)
        elsewhere = [name for name, known in few.items() if values and values <= known]
        if own.name in few and elsewhere and not values & few[own.name]:
            raise ProfilerError(
                f"{later.name} has no header, and has {elsewhere[0]!r} where {first.name} has "
                f"{own.name!r}; give it a header"
            )
