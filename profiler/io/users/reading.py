"""Users from files: all the labelled ones for training, or every one in batches for scoring."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Unpack, cast

import pandas as pd

from profiler.errors import ProfilerError
from profiler.io.evidence import MOST_CLASSES
from profiler.io.header import INDEX, Headings
from profiler.io.schema import named_targets
from profiler.io.source import Readable
from profiler.io.strings import STRING
from profiler.io.texts import Texts, check_length, tidy
from profiler.io.users.grouping import UserCounter, merged, together
from profiler.io.users.labels import Labels, labels_of
from profiler.io.users.log import Log
from profiler.io.users.records import ID, TEXT, Options, Users
from profiler.io.users.sampling import UserSample
from profiler.io.users.targets import choose_targets, label_columns
from profiler.progress import notices, step

BATCH_USERS = 2_000
#: A streamed batch ends at this many characters, however few its users.
BATCH_CHARACTERS = 4_000_000
#: Past this many users, sorting on disk takes less memory than checking whether it is needed.
_COUNTED_USERS = 20_000_000
_NO_LABELS = pd.DataFrame(index=pd.Index([], dtype=object))

#: A user's id, text and side columns.
Row = tuple[str, ...]


def read_users(
    data: Readable,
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
    data : path, list of paths or Source
        Files, folders, or ``"-"`` for standard input.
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
        Their ids, texts, labels and side columns.

    Other Parameters
    ----------------
    labels : path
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
    time_column : str or int
        The column that ``since`` and ``until`` look at.
    since, until : str or date
        The first and the last time to keep. A date alone stands for that whole day.
    unknown : sequence of str
        Labels that mean "not known", such as ``"-1"``.
    exclude : path or list of paths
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
    only_labelled = len(labels.columns) > 0 and not keep_unlabelled
    if only_labelled:
        frames = _labelled(frames, labels.index, others if sample_unlabelled else None)
    rows = []
    with step("Reading users") as advance:
        for row in _user_rows(log, frames, scattered):
            rows.append(row)
            if len(rows) % 1000 == 0:
                advance(1000)
    users = _users(log, rows, labels)
    _count_gaps(users)
    if only_labelled and log.reading.users and not len(users):
        raise ProfilerError(f"no user in {log.name} has a label; do the ids of the labels match?")
    if sample_unlabelled:
        sampled = list(_user_rows(log, others.frames(), scattered))
        users = replace(users, unlabelled=_users(log, sampled, _NO_LABELS))
    _report(log, dropped=only_labelled and not sample_unlabelled)
    return users


def stream_users(
    data: Readable,
    *,
    batch_size: int = BATCH_USERS,
    labelled: bool = False,
    **options: Unpack[Options],
) -> Iterator[Users]:
    r"""Read users a batch at a time, so that memory stays flat however large the files are.

    Each user comes once, with all their rows, in the order of first appearance.

    Parameters
    ----------
    data : path, list of paths or Source
        Files, folders, or ``"-"`` for standard input.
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


def stream_unlabelled(data: Readable, **options: Unpack[Options]) -> Iterator[Users]:
    """`stream_users` for further users to learn from, of whom only the text is needed."""
    log, _ = _open(data, options, lenient=True)
    yield from _stream(log, _NO_LABELS, _is_scattered(log), BATCH_USERS)


def stream_everything(data: Readable, **options: Unpack[Options]) -> Iterator[Users]:
    """Like `stream_users` with labels, but columns that have no role come too, as features.

    Such a column, a time for one, may describe a row and not its user, so then rows are not merged.
    """
    log, options = _open(data, options)
    labels, scattered = _survey(log, options)
    if spare := _spare_columns(log, options, list(labels.columns)):
        log.features += spare
        log.reading.columns |= dict.fromkeys(spare, "feature")
        rows = _rows(_frames(log), log.features)
    else:
        rows = _user_rows(log, _frames(log), scattered)
    for batch in _batches(rows, BATCH_USERS):
        yield _users(log, batch, labels)
    _report(log)


def _open(data: Readable, options: Options, lenient: bool = False) -> tuple[Log, Options]:
    if unknown := sorted(set(options) - set(Options.__annotations__)):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
    lists = ("targets", "multi_label", "numeric", "features", "text_columns", "unknown")
    single = {n: [v] for n, v in options.items() if n in lists and isinstance(v, str | int)}
    options = cast(Options, {**options, **single})
    return Log.of_users(data, options, lenient), options


def _stream(log: Log, labels: pd.DataFrame, scattered: bool, size: int) -> Iterator[Users]:
    log.reading.users = 0
    for batch in _batches(_user_rows(log, _frames(log), scattered), size):
        log.reading.users += len(batch)
        yield _users(log, batch, labels)
    _report(log)


def _survey(log: Log, options: Options) -> tuple[pd.DataFrame, bool]:
    """A first pass, without the texts: the labels by id, and whether users' rows are scattered."""
    path = options.get("labels")
    source = log.labels_in(path, options) if path else log
    partitions = source.files[0].text.file.partitions
    labels = Labels(label_columns(source.schema, source.headings, options, partitions))
    counter = UserCounter()
    for file, frame in source.frames([column.name for column in labels.columns], texts=False):
        labels.see(file, frame)
        if source is log:
            counter.see(frame[ID])
    if source is not log:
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
    return table, counter.scattered


def _is_scattered(log: Log) -> bool:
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


def _user_rows(log: Log, frames: Iterator[pd.DataFrame], scattered: bool) -> Iterator[Row]:
    varied: Counter[str] = Counter()
    yield from _rows(merged(together(frames) if scattered else frames, varied), log.features)
    log.reading.varying = dict(varied + Counter(log.reading.varying))


def _rows(frames: Iterable[pd.DataFrame], features: list[str]) -> Iterator[Row]:
    for frame in frames:
        yield from zip(*(frame[name].tolist() for name in [ID, TEXT, *features]), strict=True)


def _batches(rows: Iterator[Row], size: int) -> Iterator[list[Row]]:
    batch, characters = [], 0
    for row in rows:
        batch.append(row)
        characters += len(row[1])
        if len(batch) >= size or characters >= BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def _users(log: Log, rows: list[Row], labels: pd.DataFrame) -> Users:
    ids = [row[0] for row in rows]
    texts = Texts([check_length(tidy(row[1]), repr(row[0])) for row in rows])
    side = {name: [row[n].strip() for row in rows] for n, name in enumerate(log.features, 2)}
    layout = "sogou" if log.schema.is_sogou else "table"
    table = pd.DataFrame(side, pd.RangeIndex(len(rows)), dtype=STRING)
    return Users(ids, texts, labels_of(labels, ids), table, layout, log.reading, log.schema)


def _count_gaps(users: Users) -> None:
    reading, joined = users.reading, users.texts.joined
    written = [text for text in joined if text]
    reading.duplicates = len(written) - len(set(written))
    if len(users.labels.columns):
        labelled = users.labels.notna().any(axis=1).tolist()
        with_text = sum(1 for text, has in zip(joined, labelled, strict=True) if text and has)
        reading.labels_without_text = max(reading.labelled_ids - with_text, 0)
        reading.text_without_label = reading.users - sum(labelled)


def _report(log: Log, dropped: bool = False) -> None:
    """Say what was read and what was left out. ``dropped``: users with no label were."""
    reading = log.reading
    notices.info("%s", reading.describe(log.name, log.schema))
    unlabelled = notices.warning if dropped else notices.info
    counts = [
        (notices.warning, reading.rows_without_id, "rows have no user id and were left out"),
        (notices.info, reading.rows_outside_window, "rows are outside the time window"),
        (notices.info, reading.excluded_users, "users were excluded"),
        (notices.warning, reading.unmatched_exclusions, "of the ids to exclude matched nobody"),
        (notices.warning, reading.labels_without_text, "labelled users have no text"),
        (unlabelled, reading.text_without_label, "users have no label"),
    ]
    for name, count in reading.varying.items():
        counts.append((notices.warning, count, f"users have several values of {name!r}; {_TAKEN}"))
    for tell, count, what in counts:
        if count:
            tell("%s: %s %s", log.name, f"{count:,}", what)
    if not reading.users:
        raise ProfilerError(f"{log.name} has no users" + (" left" if reading.rows else ""))


_TAKEN = "each one's commonest was taken"
