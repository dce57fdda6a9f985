"""Users from files: all the labelled ones for training, or every one in batches for scoring."""

from collections.abc import Iterator
from typing import Unpack, cast

import pandas as pd

from profiler.errors import ProfilerError
from profiler.io.header import INDEX, find_column
from profiler.io.source import SOURCE_OPTIONS, Readable, Source
from profiler.io.texts import Texts, check_length, tidy
from profiler.io.users.grouping import Census, merged, together
from profiler.io.users.labels import label_table
from profiler.io.users.log import ID, TEXT, Log, among
from profiler.io.users.records import Options, Users
from profiler.io.users.targets import label_columns, targets_among
from profiler.progress import notices, step

BATCH_USERS = 2_000
#: A streamed batch ends at this many characters, however few its users.
BATCH_CHARACTERS = 4_000_000
#: Past this many users, sorting on disk takes less memory than checking whether it is needed.
_CENSUS_USERS = 20_000_000


def read_users(
    data: Readable, *, keep_unlabelled: bool = False, **options: Unpack[Options]
) -> Users:
    """Read users and their labels. `Options` lists the keyword arguments.

    Users with no label are counted and streamed past, unless ``keep_unlabelled`` is set or the
    data has no label column at all.
    """
    log, options = _open(data, options)
    features = _features(log, options)
    labels, scattered = _survey(log, options)
    only = _ids_of(labels) if labels and not keep_unlabelled else None
    rows = []
    with step("Reading users") as advance:
        for row in _user_rows(log, features, scattered, only):
            rows.append(row)
            if len(rows) % 1000 == 0:
                advance(1000)
    users = _users(log, rows, features, labels)
    _count_gaps(users)
    if only is not None and log.reading.users and not len(users):
        raise ProfilerError(f"no user in {log.name} has a label; do the ids of the labels match?")
    _report(log)
    return users


def stream_users(
    data: Readable,
    *,
    batch_size: int = BATCH_USERS,
    labelled: bool = False,
    **options: Unpack[Options],
) -> Iterator[Users]:
    """Every user once, in first-seen order and in flat memory.

    Label columns are ignored, unless ``labelled`` is set: then the labels are held in memory.
    """
    log, options = _open(data, options)
    features = _features(log, options)
    labels, scattered = _survey(log, options) if labelled else ([], _is_scattered(log))
    rows = _user_rows(log, features, scattered, None)
    log.reading.users = 0
    for batch in _batches(rows, batch_size):
        log.reading.users += len(batch)
        yield _users(log, batch, features, labels)
    _report(log)


def stream_everything(data: Readable, **options: Unpack[Options]) -> Iterator[Users]:
    """Like `stream_users` with labels, but columns that have no role come too, as features.

    Such a column, a time for one, may describe a row and not its user, so then rows are not merged.
    """
    log, options = _open(data, options)
    features = _features(log, options)
    labels, scattered = _survey(log, options)
    if spare := _spare_columns(log, options, [str(column.name) for column in labels]):
        features += spare
        log.reading.columns |= dict.fromkeys(spare, "feature")
        rows = _tuples((frame for _, frame in log.frames(features, texts=True)), features)
    else:
        rows = _user_rows(log, features, scattered, None)
    for batch in _batches(rows, BATCH_USERS):
        yield _users(log, batch, features, labels)
    _report(log)


def _spare_columns(log: Log, options: Options, targets: list[str]) -> list[str]:
    """Columns with no role that every file has. To name the targets is to drop other labels."""
    roles = ("time",) if options.get("targets") else ("time", "ignored")
    return [
        name
        for name, role in log.reading.columns.items()
        if role in roles
        and name not in (INDEX, "user_id", "text")
        and not find_column(targets, name)
        and all(file.find(name) for file in log.files)
    ]


def _batches(rows: Iterator[tuple[str, ...]], size: int) -> Iterator[list[tuple[str, ...]]]:
    batch, characters = [], 0
    for row in rows:
        batch.append(row)
        characters += len(row[1])
        if len(batch) >= size or characters >= BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def _survey(log: Log, options: Options) -> tuple[list[pd.Series], bool]:
    """A first pass, without the texts: each target's labels, and whether users are scattered."""
    path = options.get("labels")
    labelled = Log(Source.of(path), options, has_text=False) if path else log
    columns = label_columns(labelled.first, options, log.first.is_sogou)
    census = Census()
    for file, frame in labelled.frames([column.name for column in columns], texts=False):
        for column in columns:
            column.see(file, frame)
        if labelled is log:
            census.see(frame[ID])
    if labelled is not log:
        for _, frame in log.frames([], texts=False):
            census.see(frame[ID])
    log.reading.users = census.users()
    labels = targets_among(columns, labelled.first, log.reading)
    log.reading.labelled_ids = len(_ids_of(labels))
    return labels, census.scattered


def _ids_of(labels: list[pd.Series]) -> frozenset[str]:
    return frozenset(user for column in labels for user in column.index.tolist())


def _is_scattered(log: Log) -> bool:
    census = Census()
    for _, frame in log.frames([], texts=False):
        census.see(frame[ID])
        if census.scattered or census.at_least > _CENSUS_USERS:
            return True
    census.users()
    return census.scattered


def _open(data: Readable, options: Options) -> tuple[Log, Options]:
    if unknown := sorted(set(options) - set(Options.__annotations__)):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
    lists = ("targets", "multi_label", "numeric", "features", "text_columns", "unknown")
    single = {n: [v] for n, v in options.items() if n in lists and isinstance(v, str | int)}
    options = cast(Options, {**options, **single})
    log = Log(Source.of(data, **{name: options.get(name) for name in SOURCE_OPTIONS}), options)
    first = log.first
    roles = dict.fromkeys(first.names, "ignored") | dict.fromkeys(first.times, "time")
    roles |= {first.id: "id"} if first.id else {}
    log.reading.columns = roles | dict.fromkeys(first.texts, "text")
    return log, options


def _features(log: Log, options: Options) -> list[str]:
    names = list(dict.fromkeys(options.get("features") or ()))
    log.reading.columns |= {log.first.require(name): "feature" for name in names}
    return names


def _user_rows(
    log: Log, features: list[str], scattered: bool, only: frozenset[str] | None
) -> Iterator[tuple[str, ...]]:
    """Each user's id, text and features."""
    frames: Iterator[pd.DataFrame] = (frame for _, frame in log.frames(features, texts=True))
    if only is not None:
        frames = filter(len, (frame[among(frame[ID], only)] for frame in frames))
    return _tuples(merged(together(frames) if scattered else frames), features)


def _tuples(frames: Iterator[pd.DataFrame], features: list[str]) -> Iterator[tuple[str, ...]]:
    for frame in frames:
        yield from zip(*(frame[name].tolist() for name in [ID, TEXT, *features]), strict=True)


def _users(
    log: Log, rows: list[tuple[str, ...]], features: list[str], labels: list[pd.Series]
) -> Users:
    ids = [row[0] for row in rows]
    texts = Texts([check_length(tidy(row[1]), repr(row[0])) for row in rows])
    side = {name: [row[n].strip() for row in rows] for n, name in enumerate(features, 2)}
    layout = "sogou" if log.first.is_sogou else "table"
    table = pd.DataFrame(side, pd.RangeIndex(len(rows)), dtype="str")
    return Users(ids, texts, label_table(labels, ids), table, layout, log.reading)


def _count_gaps(users: Users) -> None:
    reading, joined = users.reading, users.texts.joined
    written = [text for text in joined if text]
    reading.duplicates = len(written) - len(set(written))
    if len(users.labels.columns):
        labelled = users.labels.notna().any(axis=1).tolist()
        with_text = sum(1 for text, has in zip(joined, labelled, strict=True) if text and has)
        reading.labels_without_text = max(reading.labelled_ids - with_text, 0)
        reading.text_without_label = reading.users - sum(labelled)


def _report(log: Log) -> None:
    reading = log.reading
    for tell, count, what in [
        (notices.warning, reading.rows_without_id, "rows have no user id and were left out"),
        (notices.info, reading.rows_outside_window, "rows are outside the time window"),
        (notices.info, reading.excluded_users, "users were excluded"),
        (notices.warning, reading.labels_without_text, "labelled users have no text"),
        (notices.warning, reading.text_without_label, "users have no label"),
    ]:
        if count:
            tell("%s: %s %s", log.name, f"{count:,}", what)
    if log.excluded and not reading.excluded_users:
        notices.warning("%s: none of the ids to exclude is in the data", log.name)
    if not reading.users:
        raise ProfilerError(f"{log.name} has no users" + (" left" if reading.rows else ""))
