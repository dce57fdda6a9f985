"""Users from files: all the labelled ones for training, or every one in batches for scoring."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Unpack, cast

import numpy as np
import pandas as pd

from profiler.errors import ProfilerError
from profiler.io import fields
from profiler.io.evidence import MOST_CLASSES
from profiler.io.frames import with_sources
from profiler.io.header import INDEX, Headings
from profiler.io.lists import TAB
from profiler.io.schema import KEYWORDS, Schema, named_targets
from profiler.io.source import Readable, Source
from profiler.io.strings import STRING
from profiler.io.texts import Texts, check_length, tidy
from profiler.io.users.grouping import UserCounter, merged, together
from profiler.io.users.joins import split_join
from profiler.io.users.labels import Labels, labels_of
from profiler.io.users.log import Log
from profiler.io.users.records import ID, ONCE, TEXT, Options, Reading, Tabular, Users
from profiler.io.users.sampling import UserSample
from profiler.io.users.targets import choose_targets, label_columns
from profiler.progress import notices, step

BATCH_USERS = 2_000
#: A streamed batch ends at this many characters, however few its users.
BATCH_CHARACTERS = 4_000_000
#: What an event counts as, in characters.
EVENT_CHARACTERS = 16
#: Past this many users, sorting on disk takes less memory than checking whether it is needed.
_COUNTED_USERS = 20_000_000
_TABLES = {
    "labels": "the DataFrame of labels",
    "join": "the joined DataFrame",
    "exclude": "the DataFrame to exclude",
}
_NO_LABELS = pd.DataFrame(index=pd.Index([], dtype=object))


def read_users(
    data: Tabular,
    *,
    keep_unlabelled: bool = False,
    sample_unlabelled: bool = False,
    **options: Unpack[Options],
) -> Users:
    r"""Read users and their labels into memory, from files in any supported layout.

    All the rows of one id become one user. What each column means is found from the data, unless an
    option says. A column is given by its name, in any case or spacing, or by its position from 1.
    docs/input-formats.md has the rules.

    Parameters
    ----------
    data : path, list of paths, Source or DataFrame
        Files, folders, ``"-"`` for standard input, or a DataFrame, which is read as a file is.
    keep_unlabelled : bool, default False
        Also keep the users who have no label. By default they are only counted, so that a large log
        with few labels fits in memory. Data with no label column is always kept whole.
    sample_unlabelled : bool, default False
        Put a sample of the users who have no label, of bounded size, in the result's
        ``unlabelled``.
    **options
        Any of the keyword options below. None means "not given".

    Returns
    -------
    Users
        Their ids, texts, labels, side columns and named fields.

    Other Parameters
    ----------------
    labels : path, DataFrame or Series
        A table of ids and labels, in place of any labels in the data.
    targets : sequence of str
        Columns of classes. If no target of any type is named, every column that looks like one.
    multi_label, numeric : sequence of str
        Targets that have several tags for each user, and targets that are numbers.
    features : sequence of str
        Side columns to keep, such as a city. They are never targets.
    id_column : str or int
        The column of user ids.
    no_id, id_from_file : bool
        Each row is a user, numbered from 1; or each file is a user, whose id is the file's name.
    text_columns : sequence of str or int
        The columns that hold what the users wrote.
    item_columns, action_columns, value_columns : sequence of str or int
        Columns of ids of things, of what was done to them, and of numbers. With any of them, text
        is optional.
    time_column : str or int
        The column that dates each row. It becomes a field, and ``since`` and ``until`` look at it.
    join : sequence
        Tables of users or of items, whose columns are added by the column that each shares with
        the data. Each is a path, ``"FILE=COLUMN"``, a DataFrame, or a pair ``(table, column)``.
    since, until : str or date
        The first and the last time to keep. A date alone stands for that whole day.
    unknown : sequence of str
        Labels that mean "not known", such as ``"-1"``.
    exclude : path, list of paths, DataFrame or Series
        Ids of users to leave out, such as those who opted out.
    encoding, delimiter, header, quotes, timezone
        How to read the files, as in `profiler.io.Source`.
    schema : Schema
        The ``schema`` of users read earlier. Its columns keep their roles, where the data has them.

    Examples
    --------
    >>> from pathlib import Path
    >>> from profiler import read_users
    >>> log = "user_id,text,gender\n007,口红色号,f\n008,篮球直播,m\n007,考研英语,f\n"
    >>> _ = Path("log.csv").write_text(log, "utf-8")
    >>> users = read_users("log.csv", targets=["gender"])
    >>> users.ids, users.texts[0], users.labels["gender"].tolist()
    (['007', '008'], ['口红色号', '考研英语'], ['f', 'm'])
    """
    log, options = _open(data, options)
    labels, scattered = _survey(log, options)
    frames, others = _frames(log), UserSample(ID, TEXT)
    frames = frames if log.reading.users else _counted(frames, log)
    only_labelled = len(labels.columns) > 0 and not keep_unlabelled
    if only_labelled:
        frames = _labelled(frames, labels.index, others if sample_unlabelled else None)
    with step("Reading users") as advance:

        def shown(parts: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
            for part in parts:
                yield part
                advance(len(part))

        users = _users(log, shown(_user_rows(log, frames, scattered)), labels)
    _count_gaps(users)
    if only_labelled and log.reading.users and not len(users):
        raise ProfilerError(f"no user in {log.name} has a label; do the ids of the labels match?")
    if sample_unlabelled:
        sampled = _user_rows(log, others.frames(), scattered)
        users = replace(users, unlabelled=_users(log, sampled, _NO_LABELS))
    report_reading(
        log.name, log.schema, log.reading, dropped=only_labelled and not sample_unlabelled
    )
    return users


def stream_users(
    data: Tabular,
    *,
    batch_size: int = BATCH_USERS,
    labelled: bool = False,
    **options: Unpack[Options],
) -> Iterator[Users]:
    r"""Read users a batch at a time, so that memory stays flat however large the files are.

    Each user comes once, with all their rows, in the order of first appearance.

    Parameters
    ----------
    data : path, list of paths, Source or DataFrame
        Files, folders, ``"-"`` for standard input, or a DataFrame, which is read as a file is.
    batch_size : int, optional
        The most users in a batch. The default suits scoring.
    labelled : bool, default False
        Read the labels too. They are then all held in memory, so by default they are ignored.
    **options
        The keyword options of `read_users`.

    Yields
    ------
    Users
        The next batch.

    Examples
    --------
    >>> from pathlib import Path
    >>> from profiler import stream_users
    >>> _ = Path("log.csv").write_text("user_id,text\n007,口红\n008,篮球\n007,考研\n", "utf-8")
    >>> [batch.ids for batch in stream_users("log.csv", batch_size=1)]
    [['007'], ['008']]
    """
    log, options = _open(data, options)
    labels, scattered = _survey(log, options) if labelled else (_NO_LABELS, _is_scattered(log))
    yield from _stream(log, labels, scattered, batch_size)


def stream_unlabelled(data: Tabular, **options: Unpack[Options]) -> Iterator[Users]:
    """`stream_users` for further users to learn from, of whom only the text is needed."""
    log, _ = _open(data, options, lenient=True)
    yield from _stream(log, _NO_LABELS, _is_scattered(log), BATCH_USERS)


def stream_everything(data: Tabular, **options: Unpack[Options]) -> Iterator[Users]:
    """Like `stream_users` with labels, but columns that have no role come too, as features.

    Such a column, a time for one, may describe a row and not its user, so then rows are not merged.
    The columns of named fields come as features too, as they are written.
    """
    log, options = _open(data, options)
    labels, scattered = _survey(log, options)
    spare = _spare_columns(log, options, list(labels.columns))
    log.reading.columns |= dict.fromkeys(spare, "feature")
    own = [
        *log.schema.fields.values(),
        *(log.schema.texts if keeps_text_columns(log.schema) else ()),
    ]
    if kept := [name for name in log.schema.columns if name in (*spare, *own)]:
        log.features += [name for name in kept if name not in log.schema.features]
        rows = _counted((one for _, one in log.frames(log.features, True, False)), log)
    else:
        rows = _user_rows(log, _frames(log), scattered)
    for batch in _batches(rows, BATCH_USERS):
        yield _users(log, batch, labels, with_fields=False)
    report_reading(log.name, log.schema, log.reading)


def keeps_text_columns(schema: Schema) -> bool:
    """Whether one merged column of text would lose something, or be needless."""
    return bool(schema.has_events or schema.user_texts or fields.text_fields(schema.fields))


def with_usual_forms(data: Tabular, options: Options) -> tuple[Readable, Options]:
    """The arguments with a list in place of a lone column, and a source for each table."""
    if unknown := sorted(set(options) - set(Options.__annotations__)):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
    given: dict[str, Any] = dict(options)
    for name in ("no_id", "id_from_file", "header", "quotes"):
        if given.get(name) not in (None, True, False):
            raise ProfilerError(f"{name} must be True or False; got {given[name]!r}")
    lists = (*KEYWORDS.values(), "multi_label", "numeric", "unknown")
    given |= {n: [v] for n, v in given.items() if n in lists and isinstance(v, str | int)}
    if not isinstance(given.get("join"), list | tuple | None):
        given["join"] = [given["join"]]
    for name, title in _TABLES.items():
        given[name] = with_sources(given.get(name), title)
    # A source reads a pipe only once, however often it is opened.
    given["labels"] = given["labels"] and Source.of(given["labels"], quotes=given.get("quotes"))
    given["exclude"] = given["exclude"] and Source.of(given["exclude"])
    given["join"] = [split_join(one) for one in given["join"] or ()]
    return with_sources(data, "the DataFrame"), cast(Options, given)


def _open(data: Tabular, options: Options, lenient: bool = False) -> tuple[Log, Options]:
    source, options = with_usual_forms(data, options)
    return Log.of_users(source, options, lenient), options


def _stream(log: Log, labels: pd.DataFrame, scattered: bool, size: int) -> Iterator[Users]:
    log.reading.users = 0
    for batch in _batches(_user_rows(log, _frames(log), scattered), size):
        log.reading.users += sum(map(len, batch))
        yield _users(log, batch, labels)
    report_reading(log.name, log.schema, log.reading)


def _survey(log: Log, options: Options) -> tuple[pd.DataFrame, bool]:
    """A first pass, without the texts: the labels by id, and whether users' rows are scattered."""
    path = options.get("labels")
    source = log.labels_in(path, options) if path else log
    partitions = source.files[0].text.file.partitions
    labels = Labels(label_columns(source.schema, source.headings, options, partitions, log.schema))
    counter = UserCounter()
    for file, frame in source.frames([column.name for column in labels.columns], texts=False):
        labels.see(file, frame)
        if source is log:
            counter.see(frame[ID])
    # A log of events is grouped whatever its order, so it need not be read a second time.
    is_unread = source is not log and log.schema.has_events
    if source is not log and not is_unread:
        for _, frame in log.frames([], texts=False):
            counter.see(frame[ID])
    log.reading.users = counter.users()
    table = labels.table(choose_targets(labels.columns, log.reading))
    log.reading.labelled_ids, log.reading.targets = len(table), list(table.columns)
    if source is log:
        log.settle(targets=[log.headings.require(name) for name in table.columns])
    elif table.columns.empty:
        raise ProfilerError(
            f"{source.name} has no column of 2 to {MOST_CLASSES} labels; name one with --target"
        )
    else:
        log.refuse_labels_of_files(table.index, options)
        # The table of labels may be joined too.
        log.reading.columns |= {name: "target" for name in table if name in log.schema.joins}
    return table, counter.scattered or is_unread


def _counted(frames: Iterable[pd.DataFrame], log: Log) -> Iterator[pd.DataFrame]:
    """The same rows. Their users are counted on the way."""
    counter = UserCounter()
    for frame in frames:
        counter.see(frame[ID])
        yield frame
    log.reading.users = counter.users()


def _is_scattered(log: Log) -> bool:
    if log.schema.has_events:
        return True  # Grouping short rows costs less than reading them twice.
    counter = UserCounter()
    for _, frame in log.frames([], texts=False):
        counter.see(frame[ID])
        if counter.scattered or counter.at_least > _COUNTED_USERS:
            return True
    counter.users()
    return counter.scattered


def _spare_columns(log: Log, options: Options, targets: list[str]) -> list[str]:
    """Columns with no role that every file has. To name the targets is to drop other labels."""
    roles, taken = ("time",) if named_targets(options) else ("time", "ignored"), Headings(targets)
    return [
        name
        for name, role in log.reading.columns.items()
        if role in roles
        and name not in (INDEX, "user_id", "text")
        and not taken.named(name)
        and log.has(name)
    ]


def _frames(log: Log) -> Iterator[pd.DataFrame]:
    return (frame for _, frame in log.frames(log.features, texts=True))


def _labelled(
    frames: Iterable[pd.DataFrame], labelled: pd.Index, others: UserSample | None
) -> Iterator[pd.DataFrame]:
    """The rows of the labelled users. The rest go to ``others``."""
    for frame in frames:
        codes, users = pd.factorize(frame[ID])
        keep = (labelled.get_indexer(users.astype(object)) >= 0)[codes]
        if others is not None and not keep.all():
            others.add(frame[~keep])
        if keep.any():
            yield frame if keep.all() else frame[keep]


def _user_rows(log: Log, frames: Iterator[pd.DataFrame], scattered: bool) -> Iterator[pd.DataFrame]:
    """Frames with a row a user."""
    varied: Counter[str] = Counter()
    yield from merged(together(frames) if scattered else frames, varied)
    varied = Counter({name.removeprefix(ONCE): count for name, count in varied.items()})
    log.reading.varying = dict(varied + Counter(log.reading.varying))


def _batches(frames: Iterable[pd.DataFrame], size: int) -> Iterator[list[pd.DataFrame]]:
    """The rows in batches, each a list of slices of the frames."""
    batch: list[pd.DataFrame] = []
    users = characters = 0
    for frame in frames:
        events = EVENT_CHARACTERS * fields.event_counts(frame)
        before = np.append(0, np.cumsum(frame[TEXT].str.len().to_numpy() + events))
        start = 0
        while start < len(frame):
            full = int(before.searchsorted(before[start] + BATCH_CHARACTERS - characters))
            end = min(start + max(size, 1) - users, full, len(frame))
            batch.append(frame.iloc[start:end])
            users, characters = users + end - start, characters + before[end] - before[start]
            start = end
            if users >= size or characters >= BATCH_CHARACTERS:
                yield batch
                batch, users, characters = [], 0, 0
    if batch:
        yield batch


def _users(
    log: Log, frames: Iterable[pd.DataFrame], labels: pd.DataFrame, with_fields: bool = True
) -> Users:
    return users_of(frames, log.schema, log.features, log.reading, labels, with_fields)


def users_of(
    frames: Iterable[pd.DataFrame],
    schema: Schema,
    features: Sequence[str],
    reading: Reading,
    labels: pd.DataFrame = _NO_LABELS,
    with_fields: bool = True,
) -> Users:
    """Users from frames with a row each. Texts become Python strings; events stay in Arrow."""
    columns = schema.fields if with_fields else {}
    once = {name: ONCE + name for name in schema.user_texts if with_fields}
    ids: list[str] = []
    texts: list[str] = []
    side: dict[str, list[str]] = {name: [] for name in features}
    named: dict[str, list[Any]] = {name: [] for name in columns}
    for frame in frames:
        own, written = frame[ID].tolist(), frame[TEXT]
        for name in once.values():
            written = written + TAB + frame[name]
        pairs = zip(own, written.tolist(), strict=True)
        texts += [check_length(tidy(text), repr(user)) for user, text in pairs]
        ids += own
        for name, cells in side.items():
            cells += [cell.strip() for cell in frame[name].tolist()]
        for name, parts in named.items():
            if fields.kind_of(name) == fields.TEXT:
                parts += map(tidy, frame[once.get(columns[name], name)].tolist())
            else:
                parts.append(frame[name])
    layout = "sogou" if schema.is_sogou else "table"
    index = pd.RangeIndex(len(ids))
    return Users(
        ids,
        Texts(texts),
        labels_of(labels, ids),
        pd.DataFrame(side, index, dtype=STRING),
        layout,
        reading,
        schema,
        fields=pd.DataFrame({name: _field(name, parts) for name, parts in named.items()}, index),
    )


def _field(name: str, parts: list[Any]) -> pd.Series:
    if fields.kind_of(name) == fields.TEXT:
        return pd.Series(parts, dtype=object)
    return fields.concatenated(name, parts)


def _count_gaps(users: Users) -> None:
    reading, joined = users.reading, users.texts.joined
    written = [text for text in joined if text]
    filled = np.array([bool(text) for text in joined], bool)
    if users.schema.has_events:
        filled = fields.has_data(fields.inputs_of(users.texts, fields=users.fields))
    else:
        reading.duplicates = len(written) - len(set(written))
    if len(users.labels.columns):
        labelled = users.labels.notna().any(axis=1).to_numpy()
        reading.labels_without_text = max(reading.labelled_ids - int((filled & labelled).sum()), 0)
        reading.text_without_label = reading.users - int(labelled.sum())


def report_reading(source: str, schema: Schema, reading: Reading, dropped: bool = False) -> None:
    """Say what was read and what was left out. ``dropped``: users with no label were."""
    notices.info("%s", reading.describe(source, schema))
    _report_guesses(source, schema)
    report_joins(source, reading)
    content = "events" if schema.has_events else "text"
    unlabelled = notices.warning if dropped else notices.info
    counts = [
        (notices.warning, reading.rows_without_id, "rows have no user id and were left out"),
        (notices.info, reading.rows_outside_window, "rows are outside the time window"),
        (notices.info, reading.excluded_users, "users were excluded"),
        (notices.warning, reading.unmatched_exclusions, "of the ids to exclude matched nobody"),
        (notices.warning, reading.labels_without_text, f"labelled users have no {content}"),
        (unlabelled, reading.text_without_label, "users have no label"),
    ]
    for name, count in reading.varying.items():
        counts.append((notices.warning, count, f"users have several values of {name!r}; {_TAKEN}"))
    for tell, count, what in counts:
        if count:
            tell("%s: %s %s", source, f"{count:,}", what)
    if not reading.users:
        raise ProfilerError(f"{source} has no users" + (" left" if reading.rows else ""))


def _report_guesses(source: str, schema: Schema) -> None:
    for name, separator in schema.separators.items():
        if separator != TAB:
            column = schema.fields[name]
            notices.info("%s: cells of %r are lists, split at %r", source, column, separator)
    if schema.day_first is not None and fields.time_fields(schema.fields):
        first = "day" if schema.day_first else "month"
        notices.info("%s: dates in %r have the %s first", source, schema.time, first)


def report_joins(source: str, reading: Reading) -> None:
    """Say what share of the rows each joined table lacks."""
    for join in reading.joins:
        share = join["unmatched"] / max(join["rows"], 1)
        (notices.warning if share else notices.info)(
            "%s: joined %s by %r; %s of %s rows (%s) are unmatched%s",
            *(source, join["file"], join["by"], f"{join['unmatched']:,}", f"{join['rows']:,}"),
            *(f"{share:.1%}", ", and its columns are empty there" if share else ""),
        )


_TAKEN = "each one's commonest was taken"
