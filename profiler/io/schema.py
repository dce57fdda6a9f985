"""The schema: what each column of a table of users means.

It is decided here, from the options, from a model's own schema and from the evidence, in that
order. It is saved in the model, and nothing that reads rows after it guesses.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

from profiler.errors import AmbiguousError, ProfilerError
from profiler.io import evidence, headings
from profiler.io.evidence import Column, Sample
from profiler.io.header import INDEX, Headings, listed
from profiler.io.headings import SOGOU_TARGETS, TEXT_NAMES, key, stem
from profiler.io.id_column import IdSearch, matching_columns
from profiler.io.values import label_key

_STAMP = re.compile(r"(?i)[_ ](time|date|at|dt|ts)$|时间$|日期$")
_HAS_DIGIT = re.compile(r".*\d.*")

#: The keyword arguments of `read_users`.
Given = Mapping[str, Any]


@dataclass(frozen=True)
class Schema:
    """The columns of a table of users, and the role of each."""

    columns: list[str]
    #: What names a user: the column ``id``, the row's number, or the file's name.
    ids: Literal["column", "row", "file"] = "column"
    id: str | None = None
    texts: list[str] = field(default_factory=list)
    #: The column that dates a row, if one clearly does, and every column of dates or times.
    time: str | None = None
    dates: list[str] = field(default_factory=list)
    features: list[str] = field(default_factory=list)
    targets: list[str] = field(default_factory=list)
    #: Columns that the format itself says have several tags a row, as fastText's can.
    tag_columns: list[str] = field(default_factory=list)
    has_header: bool = True
    #: Whether the labels are Sogou's codes, in which 0 means unknown.
    is_sogou: bool = False
    timezone: str | None = None
    #: The keys of each target's classes. They are not saved here, as the model has them already.
    classes: Mapping[str, frozenset[str]] = field(default_factory=dict)

    @cached_property
    def headings(self) -> Headings:
        return Headings(self.columns)

    @property
    def roles(self) -> dict[str, str]:
        """Each column's role: id, text, time, feature, target or ignored."""
        roles = dict.fromkeys(self.columns, "ignored")
        ids = [self.id] if self.id else []
        for role, names in [
            ("time", self.dates),
            ("id", ids),
            ("text", self.texts),
            ("feature", self.features),
            ("target", self.targets),
        ]:
            roles |= dict.fromkeys(names, role)
        return roles

    def describe(self, targets: Sequence[str]) -> str:
        """The roles in a few words."""
        user = {"row": "the row's number", "file": "the file's name"}.get(self.ids, self.id)
        roles: dict[str, Sequence[str | None]] = {"id": [user], "text": self.texts}
        roles |= {"time": [self.time], "targets": targets}
        roles |= {"side columns": self.features} if self.features else {}
        said = {role: [name for name in names if name] for role, names in roles.items()}
        parts = [
            f"{role}: {', '.join(names[:8]) or 'none'}{', ...' * (len(names) > 8)}"
            for role, names in said.items()
        ]
        return "; ".join(parts if self.has_header else ["no header", *parts])

    def to_dict(self) -> dict[str, Any]:
        """The schema as JSON data."""
        return {name: getattr(self, name) for name in self.__annotations__ if name != "classes"}

    @classmethod
    def of_record(
        cls, data: Mapping[str, Any], classes: Mapping[str, Collection[Any]]
    ) -> Self | None:
        """The schema in a model's record of its data; None if it was not trained on a file."""
        reading = data.get("reading", {})
        if not reading.get("columns"):
            return None
        keys = {name: frozenset(map(label_key, map(str, own))) for name, own in classes.items()}
        if reading["format"] == "sogou":  # That layout has no headings to look for in new data.
            return cls([], timezone=data.get("schema", {}).get("timezone"), classes=keys)
        if "schema" in data:
            return cls(**data["schema"], classes=keys)
        # A model of format 1 has each column's role, and no more.
        roles = reading["columns"]
        ids, texts, dates, features, targets = (
            [name for name in roles if roles[name] == role]
            for role in ("id", "text", "time", "feature", "target")
        )
        return cls(
            list(roles),
            "column" if ids else "row",
            ids[0] if ids else None,
            texts,
            dates=dates,
            features=features,
            targets=targets,
            has_header=next(iter(roles)) != "column_1",
            classes=keys,
        )


def sogou_schema(columns: list[str], given: Given) -> Schema:
    """The schema of a file in the Sogou layout. Any columns after ``text`` are of its folders."""
    ids = asked_ids(given) or "column"
    folders = columns[columns.index("text") + 1 :]
    dates = [name for name in folders if key(name) in headings.TIME_NAMES]
    time = given.get("time_column") and Headings(columns, "the data").require(given["time_column"])
    user, time = "id" if ids == "column" else None, time or next(iter(dates), None)
    return Schema(columns, ids, user, ["text"], time, dates, is_sogou=True)


def decide_schema(sample: Sample, given: Given, trained: Schema | None = None) -> Schema:
    """The schema of a table of users. Where two readings remain, the error has each in full."""
    try:
        return _decide(sample, given, trained)
    except AmbiguousError as doubt:
        raise AmbiguousError(doubt.cause, _complete(doubt, sample, given, trained)) from None


def decide_labels_schema(
    sample: Sample, given: Given, data: Schema, examples: Collection[str] = ()
) -> Schema:
    """The schema of a table of labels, for ``data`` that has ids like ``examples``."""
    columns = Headings(list(sample.columns), sample.name)
    asked = {*filter(None, map(columns.find, named_targets(given)))}
    free = [one for one in sample if one.name not in asked]
    own = data.id if data.has_header and not data.is_sogou else None
    found = matching_columns(free, own, examples, sample.has_header)
    if not found or (len(found) > 1 and sample.has_header):
        choice = f"of {listed([one.name for one in found or free])}"
        raise ProfilerError(
            f"cannot tell which column of {sample.name} has the user ids, {choice}; "
            "head it 'user_id', and give no other column a heading of ids"
        )
    user = found[0].name
    dates = [one.name for one in _dated(sample) if one.name != user]
    schema = Schema(columns.names, "column", user, dates=dates, has_header=sample.has_header)
    return replace(schema, is_sogou=data.is_sogou or _is_sogou_copy(columns.names))


def named_targets(given: Given) -> list[str]:
    """The columns that the caller named as targets, of any type."""
    options = ("targets", "multi_label", "numeric")
    return [str(name) for option in options for name in given.get(option) or ()]


def expected_headings(given: Given, trained: Schema | None) -> list[str]:
    """The names that would mark a row as the header."""
    named = [given.get("id_column"), given.get("time_column"), *named_targets(given)]
    named += [*(given.get("text_columns") or ()), *(given.get("features") or ())]
    named += trained.columns if trained and trained.has_header else []
    own = [str(name) for name in named if name and not str(name).isdecimal()]
    return [*headings.USER_NAMES, *own]


def _complete(
    doubt: AmbiguousError, sample: Sample, given: Given, trained: Schema | None
) -> dict[str, Mapping[str, object]]:
    """The readings of a doubt with all the options that each needs, less any that cannot work."""
    readings: dict[str, Mapping[str, object]] = {}
    for reading, options in doubt.readings.items():
        keywords = {"text_columns" if n == "text_column" else n: v for n, v in options.items()}
        try:
            decide_schema(sample, {**given, **keywords}, trained)
            readings[reading] = options
        except AmbiguousError as further:
            readings |= {
                f"{reading}, and {n}": {**options, **v} for n, v in further.readings.items()
            }
        except ProfilerError:
            continue
    return readings or dict(doubt.readings)


def _decide(sample: Sample, given: Given, trained: Schema | None) -> Schema:
    classes = trained.classes if trained else {}
    wanted: Literal["here", "elsewhere", "unwanted"] = (
        "elsewhere" if given.get("labels") else "unwanted" if classes else "here"
    )
    trained = trained if trained and trained.columns else None
    to_score = (
        [] if given.get("labels") else [name for name in named_targets(given) if name in classes]
    )
    if trained and not sample.has_header:
        names = None if given.get("text_columns") else _trained_names(sample, trained, to_score)
        sample, trained = (sample.renamed(names), trained) if names else (sample, None)
    sample = _with_targets(sample, {name: classes[name] for name in to_score}, bool(trained))
    columns = Headings(list(sample.columns), sample.name)
    asked = [*(given.get("features") or ()), *([] if given.get("labels") else named_targets(given))]
    taken = {*filter(None, map(columns.find, asked))}
    user = columns.require(given["id_column"]) if given.get("id_column") else None
    time = columns.require(given["time_column"]) if given.get("time_column") else None
    texts = [*dict.fromkeys(map(columns.require, given.get("text_columns") or ()))]
    texts = texts or _trained_texts(columns, trained)
    taken |= {*filter(None, [user, time])}

    ids = asked_ids(given)
    if ids is None:
        reserved = texts or _likeliest_text(sample, taken)
        search = IdSearch(sample, {*taken, *reserved}, wanted, frozenset().union(*classes.values()))
        ids, user = _find_ids(search, columns, trained)
    dates = [one.name for one in _dated(sample) if one.name not in (user, *texts)]
    texts = texts or _find_texts(sample, {*taken, *dates, user or ""}, trained)
    time = time or _find_time(sample, dates, given, trained)
    return Schema(
        columns.names,
        ids,
        user,
        texts,
        time,
        dates if time in (None, *dates) else [time or "", *dates],
        tag_columns=["label"] * _has_several_labels(sample),
        has_header=sample.has_header,
        is_sogou=_is_sogou_copy(columns.names),
    )


def _trained_names(sample: Sample, trained: Schema, targets: Collection[str]) -> list[str] | None:
    """The trained columns' names for a table without a header, if its values fit their roles."""
    roles, classes = trained.roles, frozenset().union(*trained.classes.values())

    def fits(name: str, column: Column) -> bool:
        is_label = _holds(column, classes)
        if roles[name] == "text":
            return not column.values or (column.may_be_text and not is_label)
        if roles[name] == "id":
            return not (column.is_prose or column.is_time or (is_label and column.repeats))
        if roles[name] == "target" and classes:
            return is_label or not (column.is_coded or column.is_varied or column.may_be_text)
        return True

    unlabelled = [name for name in trained.columns if roles[name] != "target"]
    for names in (trained.columns, unlabelled):
        has_targets = all(map(Headings(names).named, targets))
        if len(names) == len(sample.columns) and has_targets and all(map(fits, names, sample)):
            return names
    return None


def _with_targets(sample: Sample, classes: Mapping[str, frozenset[str]], named: bool) -> Sample:
    """Give a model's targets their columns, by the values, where no heading has their name.

    Unless the columns are ``named`` as in training, a name such as column_2 means nothing.
    """
    names = list(sample.columns)
    for target, own in classes.items():
        if (named or sample.has_header) and Headings(names).named(target):
            continue
        found = [n for n, one in enumerate(sample) if _holds(one, own) and one.repeats]
        names = [f"{name} of the file" if name == target else name for name in names]
        if len(found) == 1 and names[found[0]] not in classes:
            names[found[0]] = target
    return sample if names == list(sample.columns) else sample.renamed(names)


def _holds(column: Column, classes: frozenset[str]) -> bool:
    """Whether most of a column's values are among a model's classes."""
    known = sum(label_key(value) in classes for value in column.values[:200])
    return known > 0.7 * min(len(column.values), 200)


def asked_ids(given: Given) -> Literal["column", "row", "file"] | None:
    """What the options say names a user; None if they leave it open."""
    ways: dict[str, Literal["column", "row", "file"]] = {
        "id_column": "column",
        "no_id": "row",
        "id_from_file": "file",
    }
    asked = [way for option, way in ways.items() if given.get(option)]
    if len(asked) > 1:
        raise ProfilerError("give only one of --id-column, --no-id and --id-from-file")
    return asked[0] if asked else None


def _find_ids(
    search: IdSearch, columns: Headings, trained: Schema | None
) -> tuple[Literal["column", "row", "file"], str | None]:
    if trained is not None:
        known = {*filter(None, map(columns.named, trained.columns))}
        new = _user_headings([name for name in columns.names if name not in known])
        own = columns.named(trained.id) if trained.id else None
        if own and new and key(own) in headings.PLAIN_IDS:
            raise AmbiguousError(
                f"the model took {own!r} as the id, but {search.sample.name} has {new[0]!r} too",
                {f"{name!r} names the user": {"id_column": name} for name in (*new, own)},
            )
        if own:
            return "column", own
        if trained.ids != "column" and known == {*columns.names}:
            return trained.ids, None
        # A column that was seen in training and was not the id is not the id now.
        others = known - {*_user_headings(known)} if trained.ids == "column" else known
        search = replace(search, taken={*search.taken, *others})
    user = search.of_users()
    return ("column", user) if user else ("row", None)


def _user_headings(names: Collection[str]) -> list[str]:
    usual = (*headings.USER_IDS, *headings.ACCOUNT_IDS, *headings.USER_HANDLES)
    return [name for name in names if key(name) in usual and not name.startswith("@")]


def _trained_texts(columns: Headings, trained: Schema | None) -> list[str]:
    """The model's text columns, if they are all here. A numbered run may have any length."""
    if trained is None or not trained.texts:
        return []
    stems = {stem(name) for name in trained.texts}
    if len(trained.texts) > 1 and len(stems) == 1 and stems <= {*TEXT_NAMES}:
        return [name for name in columns.names if stem(name) in stems]
    found = [*filter(None, map(columns.named, trained.texts))]
    return found if len(found) == len(trained.texts) else []


def _text_candidates(sample: Sample, taken: Collection[str]) -> tuple[list[Column], list[Column]]:
    """The columns whose heading says text, and the others whose values allow it."""
    free = [one for one in sample if one.name not in taken and one.name != INDEX]
    named = [one for one in free if stem(one.name) in TEXT_NAMES and not one.not_language]
    others = [
        one
        for one in free
        if one not in named
        and not headings.is_label_name(one.name)
        and (one.is_prose or key(one.name) not in headings.ID_NAMES)
        and not (headings.is_id_name(one.name) or headings.names_a_person(one.name))
        and one.may_be_text
    ]
    return named, others


def _likeliest_text(sample: Sample, taken: Collection[str]) -> list[str]:
    """The column to keep out of the search for an id, lest no text be left."""
    named, others = _text_candidates(sample, taken)
    if named or not others:
        return []
    if any(one.is_prose for one in others):
        return []
    # Of two columns of short words, the later is the text unless it looks like a label.
    return [max(reversed(others), key=lambda one: one.is_varied).name]


def _find_texts(sample: Sample, taken: Collection[str], trained: Schema | None) -> list[str]:
    """The one column that can be the text, or a numbered run such as query1, query2."""
    named, others = _text_candidates(sample, taken)
    cause = f"cannot tell which column of {sample.name} has the text"
    usual = trained is None or {stem(name) for name in trained.texts} <= {*TEXT_NAMES}
    varied = [one for one in others if one.is_varied]
    if len({stem(one.name) for one in named}) > 1:
        named = [one for one in named if one.is_varied] or named
    is_run = len({stem(one.name) for one in named}) == 1
    # A heading such as "keyword" over a few values loses its claim to a column of sentences.
    weak = not any(one.is_varied for one in named) and any(one.is_prose for one in varied)
    if all(one.is_flag for one in named) and named:
        varied = [one for one in others if one.distinct > 5]
        weak = bool(varied)
    # Beside sentences, short words that recur are a label, however many they are.
    if any(one.is_prose for one in varied):
        varied = [one for one in varied if one.is_prose or not one.repeats or one.length > 8]
    if is_run and usual and not weak:
        found = named
    elif named:
        found = [*named, *varied]
    else:
        found = varied or others
    names = [one.name for one in found]
    is_whole = len(found) == 1 or (is_run and found == named)
    # Queries between tabs, with no header, are Sogou's layout at its simplest.
    is_log = not sample.has_header and sample.delimiter == "\t" and next(iter(sample)).name in taken
    is_whole |= is_log and found == varied == others
    # Under no heading of text, a few short values over and over are a flag or a category.
    is_whole &= bool(named) or not all(one.is_flag for one in found)
    if trained is not None and trained.texts:
        seen_as_other = any(map(trained.headings.named, names))
        several = len({stem(name) for name in trained.texts}) > 1
        if seen_as_other or not is_whole or (several and len(found) > 1):
            cause = f"{sample.name} lacks the text column of the model or of the files before it, "
            cause += listed(trained.texts)
            is_whole = False
    if found and is_whole:
        return names
    if not found:
        names = [one.name for one in sample if one.name not in taken and one.name != INDEX]
        names = [name for name in names if not headings.is_label_name(name)]
        odd = [one for one in sample if one.name in names and one.not_language]
        cause += "".join(f": {one.name!r} holds {one.not_language}" for one in odd[:1])
    if not names:
        raise ProfilerError(
            f"{sample.name} has no column of text, only {listed([*sample.columns])}"
        )
    readings = {f"{name!r} is the text": {"text_column": [name]} for name in names[:5]}
    if 1 < len(found) <= 5:
        readings["they all are"] = {"text_column": names}
    raise AmbiguousError(cause, readings)


def _dated(sample: Sample) -> list[Column]:
    """The columns of dates or times, the likeliest to date a row first."""
    ranks = {name: rank for rank, name in enumerate(headings.TIME_NAMES)}
    found = [
        one
        for one in sample
        if key(one.name) not in TEXT_NAMES
        and not one.is_prose
        and (
            key(one.name) in ranks
            or one.is_time
            or (_STAMP.search(one.name) and one.mostly(_HAS_DIGIT))
        )
    ]
    return sorted(found, key=lambda one: ranks.get(key(one.name), len(ranks)))


def _find_time(
    sample: Sample, dates: list[str], given: Given, trained: Schema | None
) -> str | None:
    """The column that dates a row. A doubt is an error only if a time window is asked for."""
    columns = [sample.columns[name] for name in dates]
    # A clock time alone, a weekday, a duration or a birthday cannot date a row.
    found = [
        one.name
        for one in columns
        if not one.values or (one.length >= 5 and one.mostly(_HAS_DIGIT, share=0.5))
        if not one.mostly(evidence.CLOCK) and not headings.names_a_date_of_the_user(one.name)
    ]
    exact = [name for name in found if key(name) in headings.EVENT_TIMES]
    own = Headings(dates).named(trained.time) if trained and trained.time else None
    are_days = all(key(name) in headings.EVENT_DAYS for name in found)
    found = [own] if own else exact[:1] or (found[:1] if are_days else found)
    bounds = [str(given[end]) for end in ("since", "until") if given.get(end)]
    if len(found) > 1 and bounds:
        raise AmbiguousError(
            f"cannot tell which column of {sample.name} dates its rows",
            {f"{name!r} does": {"time_column": name} for name in found[:5]},
        )
    clocks = [one.name for one in columns if one.mostly(evidence.CLOCK)]
    is_day = len(found) == 1 and sample.columns[found[0]].length <= 11 and not exact
    if clocks and is_day and any(":" in bound for bound in bounds):
        raise ProfilerError(
            f"{sample.name} has the day in {found[0]!r} and the time in {clocks[0]!r}; give whole "
            "days to --since and --until, or put both in one column"
        )
    return found[0] if len(found) == 1 else None


def _has_several_labels(sample: Sample) -> bool:
    return sample.format == "fasttext" and any("|" in one for one in sample.columns["label"].values)


def _is_sogou_copy(names: list[str]) -> bool:
    """Whether these are the headings of the tutorials' copy of the Sogou data."""
    keys = [key(name) for name in names if name != INDEX]
    return sorted(keys) == sorted(["id", *SOGOU_TARGETS, "querylist"])
