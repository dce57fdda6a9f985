"""The schema: what each column of a table of users means.

It is decided here, from the options, from a model's own schema and from the evidence, in that
order. It is saved in the model, and nothing that reads rows after it guesses.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

from profiler.errors import AmbiguousError, ProfilerError
from profiler.io import event_columns, fields, headings
from profiler.io.event_columns import EVENT_OPTIONS, match_fields, names_events
from profiler.io.evidence import Column, Sample
from profiler.io.header import INDEX, Headings, listed
from profiler.io.headings import SOGOU_TARGETS, key
from profiler.io.id_column import IdSearch, matching_columns
from profiler.io.lists import find_separator
from profiler.io.roles import RawLogError, names_items, propose_roles, raw_log_error
from profiler.io.text_column import find_texts, headed_texts, likeliest_text, trained_texts
from profiler.io.time_column import dated_columns, find_time
from profiler.io.values import label_key

#: The keyword arguments of `read_users`.
Given = Mapping[str, Any]
#: The keyword for each option that is typed once for each of its values.
KEYWORDS = {f"{kind}_column": f"{kind}_columns" for kind in (fields.TEXT, *EVENT_OPTIONS)}
KEYWORDS |= {"target": "targets", "feature": "features"}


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
    #: The columns of a behaviour log: ids of things, what was done to them, and amounts.
    items: list[str] = field(default_factory=list)
    actions: list[str] = field(default_factory=list)
    values: list[str] = field(default_factory=list)
    #: For each column that came from a joined table, the column that the table was joined by.
    joins: dict[str, str] = field(default_factory=dict)
    #: Text columns that describe the user and not the row, such as a bio. They count once.
    user_texts: list[str] = field(default_factory=list)
    #: The column of each named field, such as ``item:app``. A field keeps its name in new data.
    fields: dict[str, str] = field(default_factory=dict)
    #: For some fields, what separates the items in a cell, or the decimal mark.
    separators: dict[str, str] = field(default_factory=dict)
    decimals: dict[str, str] = field(default_factory=dict)
    #: Whether dates such as 1/11/2001 have the day first; None if nothing has shown it.
    day_first: bool | None = None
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
    def has_events(self) -> bool:
        """Whether the rows have items, actions or values, so that text is optional."""
        return bool(fields.named_fields(self.fields, *EVENT_OPTIONS))

    @property
    def roles(self) -> dict[str, str]:
        """Each column's role: id, text, item, action, value, time, feature, target or ignored."""
        roles = dict.fromkeys(self.columns, "ignored")
        ids = [self.id] if self.id else []
        for role, names in [
            ("time", self.dates),
            ("id", ids),
            ("text", self.texts),
            ("feature", self.features),
            ("value", self.values),
            ("action", self.actions),
            ("item", self.items),
            ("target", self.targets),
        ]:
            roles |= dict.fromkeys(names, role)
        return roles

    def describe(self, targets: Sequence[str]) -> str:
        """The roles in a few words."""
        user = {"row": "the row's number", "file": "the file's name"}.get(self.ids, self.id)
        roles: dict[str, Sequence[str | None]] = {"id": [user], "text": self.texts}
        events = {"items": self.items, "actions": self.actions, "values": self.values}
        roles |= {role: names for role, names in events.items() if names}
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
    if names_events(given) or ((trained := given.get("schema")) and trained.fields):
        raise ProfilerError(
            "data in the Sogou layout has only ids, labels and queries, and no other fields; "
            "give a table with a header"
        )
    ids = asked_ids(given) or "column"
    folders = columns[columns.index("text") + 1 :]
    dates = [name for name in folders if key(name) in headings.TIME_NAMES]
    time = given.get("time_column") and Headings(columns, "the data").require(given["time_column"])
    user, time = "id" if ids == "column" else None, time or next(iter(dates), None)
    return Schema(columns, ids, user, ["text"], time, dates, is_sogou=True)


def decide_schema(
    sample: Sample, given: Given, trained: Schema | None = None, lenient: bool = False
) -> Schema:
    """The schema of a table of users. Where two readings remain, the error has each in full.

    With ``lenient``, the table need only have some of the ``trained`` fields.
    """
    try:
        return _decide(sample, given, trained, lenient)
    except RawLogError:
        raise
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
    dates = [one.name for one in dated_columns(sample) if one.name != user]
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
    named += [name for option in EVENT_OPTIONS.values() for name in given.get(option) or ()]
    named += trained.columns if trained and trained.has_header else []
    own = [str(name) for name in named if name and not str(name).isdecimal()]
    return [*headings.USER_NAMES, *own]


def _complete(
    doubt: AmbiguousError, sample: Sample, given: Given, trained: Schema | None
) -> dict[str, Mapping[str, object]]:
    """The readings of a doubt with all the options that each needs, less any that cannot work."""
    readings: dict[str, Mapping[str, object]] = {}
    for reading, options in doubt.readings.items():
        keywords = {KEYWORDS.get(n, n): v for n, v in options.items()}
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


def _decide(sample: Sample, given: Given, trained: Schema | None, lenient: bool) -> Schema:
    model = trained  # Its fields are needed even where its columns say nothing about this table.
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
        if not names and trained.has_events and not names_events(given):
            raise ProfilerError(
                f"{sample.name} has no header, and its columns are not those of the model, "
                f"{listed(trained.columns)}; give it a header"
            )
        sample, trained = (sample.renamed(names), trained) if names else (sample, None)
    sample = _with_targets(sample, {name: classes[name] for name in to_score}, bool(trained))
    columns = Headings([*sample.columns, *sample.joined], sample.name)
    if trained and not lenient:
        _require_joined(sample.name, columns, given, trained)
    asked = [*(given.get("features") or ()), *([] if given.get("labels") else named_targets(given))]
    taken = {*filter(None, map(columns.find, asked))}
    user = columns.require(given["id_column"]) if given.get("id_column") else None
    time = columns.require(given["time_column"]) if given.get("time_column") else None
    texts = _named(columns, given, "text_columns")
    known = trained or Schema([])
    texts = texts or trained_texts(columns, known.texts)
    found: dict[str, str] = {}
    for kind, option in EVENT_OPTIONS.items():
        found |= match_fields(
            kind, _named(columns, given, option), model.fields if model else None, columns
        )
    has_events = bool(found)
    if user and user in found.values():
        raise ProfilerError(f"column {user} cannot be both the id and an input")
    taken |= {*filter(None, [user, time, *found.values()])}

    ids = asked_ids(given)
    if ids is None:
        reserved = texts or ([] if has_events else likeliest_text(sample, taken))
        search = IdSearch(sample, {*taken, *reserved}, wanted, frozenset().union(*classes.values()))
        ids, user = _find_ids(search, columns, trained)
    unlike_dates = (user, *texts, *found.values())
    dates = [one.name for one in dated_columns(sample) if one.name not in unlike_dates]
    taken |= {*dates, user or ""}
    if not texts and not has_events and model is None:
        texts = _texts_unless_a_log(sample, taken, user)
    elif not texts and not has_events:
        texts = find_texts(sample, taken, known.texts, known.headings)
    elif not texts and (model is None or trained is None or known.texts):
        # A column that training passed over does not stand in for the text.
        texts = [name for name in headed_texts(sample, taken) if not known.headings.named(name)]
        if known.texts and not (texts or lenient or fields.text_fields(known.fields)):
            raise _lacking(sample.name, [fields.field_name(fields.TEXT, known.texts[0])])
    found = _text_fields(texts, model, columns) | found

    bounds = [str(given[end]) for end in ("since", "until") if given.get(end)]
    if model and fields.time_fields(model.fields):
        (name,) = fields.time_fields(model.fields)
        time = time or columns.named(model.fields[name]) or columns.named(fields.column_of(name))
        found[name] = time or ""
    elif model is None and (time or has_events):
        time = time or find_time(sample, _readable(sample, dates), bounds, None, needed=True)
        found |= {fields.field_name(fields.TIME, time): time} if time else {}
    else:
        time = time or find_time(sample, dates, bounds, known.time)
    absent = [name for name, column in found.items() if not column]
    if absent and not (lenient and (texts or len(absent) < len(found))):
        raise _lacking(sample.name, absent)
    reads_time = time and (bounds or fields.time_fields(found))
    day_first = event_columns.find_day_order(sample, time) if time and reads_time else None

    def of_kind(kind: str) -> list[str]:
        return [found[name] for name in fields.named_fields(found, kind) if found[name]]

    once = Headings(known.user_texts)
    return Schema(
        columns.names,
        ids,
        user,
        texts,
        time,
        dates if time in (None, *dates) else [time or "", *dates],
        items=of_kind(fields.ITEM),
        actions=of_kind(fields.ACTION),
        values=of_kind(fields.VALUE),
        joins={name: by for name, (_, by) in sample.joined.items()},
        user_texts=[one for one in texts if sample.describes_users(one, user) or once.named(one)],
        fields=found,
        separators=event_columns.find_separators(
            sample, found, model.separators if model else None
        ),
        decimals=event_columns.find_decimals(sample, found, known.decimals),
        day_first=model.day_first if model and day_first is None else day_first,
        tag_columns=["label"] * _has_several_labels(sample),
        has_header=sample.has_header,
        is_sogou=_is_sogou_copy(columns.names),
    )


def _texts_unless_a_log(sample: Sample, taken: set[str], user: str | None) -> list[str]:
    """The text columns. A log of items has none, though the items' names could pass for text."""
    try:
        texts = find_texts(sample, taken, [], Headings([]))
    except ProfilerError:
        free = [one for one in sample if one.name not in taken]
        roles = propose_roles(sample, user, taken)
        if not roles or headed_texts(sample, taken):
            raise
        raise raw_log_error(sample, roles, [one.name for one in free if one.may_be_text]) from None
    guess = sample.columns[texts[0]]
    if headed_texts(sample, taken) or not sample.has_header:
        return texts
    roles = propose_roles(sample, user, taken)
    items = [name for name in roles.get("item_column", ()) if names_items(sample.column(name))]
    is_category = guess.repeats and not (guess.is_varied or guess.is_prose)
    is_item = guess.name in items and (guess.repeats or find_separator(guess.values))
    if is_item or (items and is_category):
        raise raw_log_error(sample, roles, texts)
    return texts


def _named(columns: Headings, given: Given, option: str) -> list[str]:
    return [*dict.fromkeys(map(columns.require, given.get(option) or ()))]


def _readable(sample: Sample, dates: list[str]) -> list[str]:
    return [name for name in dates if event_columns.holds_dates(sample.columns[name])]


def _text_fields(texts: list[str], model: Schema | None, columns: Headings) -> dict[str, str]:
    """Each of several text columns is a field too, unless they are a run such as query1, query2."""
    if model is None:
        several = len({headings.stem(name) for name in texts}) > 1
        return match_fields(fields.TEXT, texts if several else [], None, columns)
    own = fields.text_fields(model.fields)
    return match_fields(fields.TEXT, texts if len(texts) == len(own) else [], own, columns)


def _lacking(file: str, absent: Sequence[str]) -> ProfilerError:
    return ProfilerError(
        f"{file} lacks {listed([*map(fields.column_of, absent)])}, which the model or the files "
        f"before it have; add what is missing, or name what stands for it with "
        f"--{fields.kind_of(absent[0])}-column"
    )


def _require_joined(file: str, columns: Headings, given: Given, trained: Schema) -> None:
    """Ask for the tables that gave a model some of its columns, if the data lacks them."""
    roles = trained.roles
    absent = [
        name
        for name in trained.joins
        if roles.get(name) not in ("ignored", "target")
        and not columns.named(name)
        and not (given.get(f"{roles.get(name)}_columns") or given.get(f"{roles.get(name)}_column"))
    ]
    if absent:
        keys = listed([*dict.fromkeys(trained.joins[name] for name in absent)])
        raise ProfilerError(
            f"{file} lacks {listed(absent)}, which training took from a table joined by {keys}; "
            "give each such table with --join FILE"
        )


def _trained_names(sample: Sample, trained: Schema, targets: Collection[str]) -> list[str] | None:
    """The trained columns' names for a table without a header, if its values fit their roles."""
    roles, classes = trained.roles, frozenset().union(*trained.classes.values())
    own = [name for name in trained.columns if name not in trained.joins]

    def fits(name: str, column: Column) -> bool:
        is_label = _holds(column, classes)
        if roles[name] == "text":
            return not column.values or (column.may_be_text and not is_label)
        if roles[name] == "id":
            return not (column.is_prose or column.is_time or (is_label and column.repeats))
        if roles[name] == "target" and classes:
            return is_label or not (column.is_coded or column.is_varied or column.may_be_text)
        return True

    unlabelled = [name for name in own if roles[name] != "target"]
    for names in (own, unlabelled):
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


def _has_several_labels(sample: Sample) -> bool:
    return sample.format == "fasttext" and any("|" in one for one in sample.columns["label"].values)


def _is_sogou_copy(names: list[str]) -> bool:
    """Whether these are the headings of the tutorials' copy of the Sogou data."""
    keys = [key(name) for name in names if name != INDEX]
    return sorted(keys) == sorted(["id", *SOGOU_TARGETS, "querylist"])
