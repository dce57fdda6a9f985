"""What reading users takes, and what it gives."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from datetime import date
from typing import Any, TypeAlias, TypedDict

import pandas as pd

from profiler.io.fields import inputs_of
from profiler.io.schema import Schema
from profiler.io.source import Readable
from profiler.io.texts import Texts

#: The names of the id and the text in a log's frames. No heading starts with a space.
ID, TEXT = " id", " text"
#: In those frames, the prefix of a text column that is counted once for each user, such as a bio
#: that is repeated on every row.
ONCE = " once:"

#: Files, or DataFrames, which are read as files are.
Tabular: TypeAlias = Readable | pd.DataFrame | Sequence[pd.DataFrame]


class Options(TypedDict, total=False):
    """The keyword arguments of `read_users` and `stream_users`. None means "not given".

    A column is given by its name, in any case or spacing, or by its position from 1.
    """

    #: A file of labels, in place of any in the data.
    labels: Tabular | pd.Series | None
    #: Columns of classes. If no target of any type is named, every column that looks like one.
    targets: Sequence[str]
    #: Columns with several tags a user, and columns of numbers, to be learned as well.
    multi_label: Sequence[str]
    numeric: Sequence[str]
    #: Side columns to keep, such as a city or a channel. They are never targets.
    features: Sequence[str]
    id_column: str | int | None
    #: Each row is a user, numbered from 1; or each file is one, under the file's name.
    no_id: bool
    id_from_file: bool
    text_columns: Sequence[str | int]
    #: Ids of things, what was done to them, and amounts. With any of them, text is optional.
    item_columns: Sequence[str | int]
    action_columns: Sequence[str | int]
    value_columns: Sequence[str | int]
    #: Tables to add columns from: each a file, "FILE=COLUMN", a DataFrame, or (table, column).
    join: Any
    time_column: str | int | None
    #: Labels that mean "not known", such as -1.
    unknown: Sequence[str]
    #: A file of ids to leave out.
    exclude: Tabular | pd.Series | None
    #: The first and last time to keep. A date alone stands for that whole day.
    since: str | date | None
    until: str | date | None
    encoding: str | None
    delimiter: str | None
    header: bool | None
    quotes: bool | None
    timezone: str | None
    #: A model's schema. Its columns keep their roles, where the data has them.
    schema: Schema | None


@dataclass
class Reading:
    """What was read, and how. While streaming, the counts are those so far."""

    files: list[str] = field(default_factory=list)
    #: "sogou", or the `Sheet`'s format, such as "delimited" or "parquet".
    format: str = ""
    encoding: str | None = None
    delimiter: str | None = None
    #: Each column's role: id, text, item, action, value, time, feature, target or ignored.
    columns: dict[str, str] = field(default_factory=dict)
    #: The targets, which may be columns of a file of labels.
    targets: list[str] = field(default_factory=list)
    #: Why a column that could have been a target was not taken.
    ignored: dict[str, str] = field(default_factory=dict)
    #: For each joined table: its file's name, the column it is joined by, and the unmatched rows.
    joins: list[dict[str, Any]] = field(default_factory=list)
    rows: int = 0
    #: Users in the data after exclusions and the time window, labelled or not.
    users: int = 0
    #: Ids that have a label, whether or not they are in the data.
    labelled_ids: int = 0
    invalid_characters: int = 0
    rows_without_id: int = 0
    rows_outside_window: int = 0
    excluded_users: int = 0
    #: Ids on the list to exclude that no user has.
    unmatched_exclusions: int = 0
    #: For each side column, users whose rows have several values.
    varying: dict[str, int] = field(default_factory=dict)
    #: Users whose whole text is that of an earlier user.
    duplicates: int = 0
    #: For each target, users whose rows disagree. Their label is taken as unknown.
    conflicts: dict[str, int] = field(default_factory=dict)
    labels_without_text: int = 0
    text_without_label: int = 0

    def to_dict(self) -> dict[str, Any]:
        """The record as JSON data."""
        return asdict(self)

    def describe(self, name: str, schema: Schema) -> str:
        """One line on what was taken for what, and on how many rows became how many users."""
        counts = f"{self.rows:,} row{'s' * (self.rows != 1)} as {self.users:,} user"
        return f"{name}: read {counts}{'s' * (self.users != 1)} ({schema.describe(self.targets)})"


@dataclass(frozen=True, eq=False)
class Users:
    r"""Users as `read_users` and `stream_users` give them, in the order of first appearance.

    Parameters
    ----------
    ids : list of str
        Each user's id.
    texts : sequence
        Each user's list of texts, held compactly. Pass it to `Profiler` as ``X``.
    labels : DataFrame
        A column for each target: str, lists of str for tags, or floats. Unknown is NaN.
    features : DataFrame
        The side columns that were asked for.
    layout : {"sogou", "table"}
        ``"sogou"`` where the labels are Sogou's codes.
    reading : Reading
        What was read: the files, their format, and counts of rows and users.
    schema : Schema
        What each column was taken to mean.
    unlabelled : Users, optional
        A sample of the users who have no label, if `read_users` was asked for one.
    fields : DataFrame, optional
        The named fields, such as ``item:app``: a list for each user, with an entry for each row.
        `to_frame` puts them beside the text and the side columns, as a model takes them.

    Examples
    --------
    >>> from pathlib import Path
    >>> from profiler import read_users
    >>> _ = Path("log.csv").write_text("user_id,text\n007,房贷利率\n007,考研英语\n", "utf-8")
    >>> users = read_users("log.csv")
    >>> len(users), users.texts[0]
    (1, ['房贷利率', '考研英语'])
    """

    ids: list[str] = field(repr=False)
    texts: Texts
    labels: pd.DataFrame = field(repr=False)
    features: pd.DataFrame = field(repr=False)
    layout: str
    reading: Reading = field(repr=False)
    schema: Schema = field(repr=False)
    unlabelled: "Users | None" = field(default=None, repr=False)
    fields: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)

    def __len__(self) -> int:
        return len(self.ids)

    def to_frame(self) -> pd.DataFrame:
        """A row a user, as a model takes it: ``text``, the side columns and the named fields."""
        return inputs_of(self.texts, self.features, self.fields)
