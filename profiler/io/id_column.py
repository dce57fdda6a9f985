"""Which column holds the user ids. The schema and the ``table`` task both ask here."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from profiler.errors import AmbiguousError
from profiler.io import evidence, headings
from profiler.io.evidence import Column, Sample
from profiler.io.header import INDEX
from profiler.io.headings import key
from profiler.io.ids import shape_of
from profiler.io.values import label_key

_RANKS = (headings.USER_IDS, headings.ACCOUNT_IDS, headings.USER_HANDLES)
#: With more values than these, repeated small numbers or words may as well be users as classes.
_MOST_LATIN_CLASSES, _MOST_CHINESE_CLASSES = 10, 20

Verdict = Literal["id", "maybe", "no"]


@dataclass(frozen=True)
class IdSearch:
    """The search for a sample's id column. A guess must fit the values as well as the heading.

    ``labels`` says where the caller expects labels: "here", "elsewhere", or "unwanted". A column
    of a few repeated values is a label in the first case, and is needed as the id in the second.
    ``classes`` are the keys of a model's classes, by which its labels are known anywhere.
    """

    sample: Sample
    taken: Collection[str] = ()
    labels: Literal["here", "elsewhere", "unwanted"] = "here"
    classes: Collection[str] = ()

    def of_users(self) -> str | None:
        """The column of user ids; None where each row is a user."""
        columns = self._possible()
        self._refuse_unfit_heading(columns)
        if named := self._by_heading(columns):
            return named.name
        plain = next((one for one in columns if key(one.name) in headings.PLAIN_IDS), None)
        if plain and plain.repeats and not self._is_sparse(plain):
            return self._unless_a_label(plain, columns).name
        filled = [one for one in columns if not self._is_sparse(one)]
        if len(filled) > 1:  # Beside another id, digits that spell dates are dates.
            undated = [
                one
                for one in filled
                if headings.is_id_name(one.name) or not one.mostly(evidence.TIME_COUNT)
            ]
            filled = undated if any(one.is_coded for one in undated) else filled
        found = self._by_values(filled)
        return found.name if found else None

    def of_rows(self) -> str | None:
        """The id column of a table whose other columns are all inputs, of any kind."""
        columns = [one for one in self._possible() if not self._is_sparse(one)]
        headed = [one for one in columns if key(one.name) not in headings.USER_HANDLES]
        if named := self._by_heading([one for one in headed if not one.is_flag]):
            return named.name
        unique = [one for one in columns if one.distinct == len(one.cells)]
        found = [one for one in unique if headings.is_id_name(one.name)]
        found = sorted(found, key=lambda one: one.is_counter) + [
            one
            for one in unique
            if one is next(iter(self.sample))
            and one.is_counter
            # With few rows, a column can count up by chance.
            and (key(one.name) in headings.ROW_NUMBERS or len(one.cells) >= 20)
            and (key(one.name) in headings.ROW_NUMBERS or int(one.values[0]) <= 1)
        ]
        return found[0].name if found else None

    def _possible(self) -> list[Column]:
        return [
            one
            for one in self.sample
            if one.name not in self.taken
            and not one.name.startswith("@")  # the users whom a post mentions
            and not headings.is_label_name(one.name)
            and headings.stem(one.name) not in (*headings.TEXT_NAMES, *headings.TIME_NAMES)
            and not (one.is_prose or one.is_time)
            and not one.mostly(evidence.URL, evidence.IP_ADDRESS)
            and (headings.is_id_name(one.name) or not one.mostly(evidence.FRACTION))
        ]

    def _is_sparse(self, column: Column) -> bool:
        """Mostly empty. Under a heading such as user_id, NULL is a visitor who did not sign in."""
        if key(column.name) in (*headings.USER_IDS, *headings.ACCOUNT_IDS):
            return self.sample.filled_share(column) < 0.5
        return 2 * len(column.values) < len(column.cells)

    def _refuse_unfit_heading(self, possible: list[Column]) -> None:
        """A column that is headed as an id and groups rows is never passed over unasked."""
        if any(key(one.name) in headings.USER_IDS for one in possible):
            return
        for one in self.sample:
            passed_over = one not in possible and one.name not in self.taken
            heading = key(one.name) if not one.name.startswith("@") else ""
            is_handle = heading in headings.USER_HANDLES and one.repeats
            if passed_over and (is_handle or heading in (*_RANKS[0], *_RANKS[1])):
                others = [other for other in possible if key(other.name) in headings.ID_NAMES]
                raise self._doubt(f"the values of {one.name!r} are unlike ids", [one, *others])

    def _by_heading(self, columns: list[Column]) -> Column | None:
        named = [one for one in columns if key(one.name) in headings.ID_NAMES]
        ranks = [[one for one in named if key(one.name) in rank] for rank in _RANKS]
        full = [[one for one in rank if not self._is_sparse(one)] for rank in ranks]
        best = next(filter(None, full), [])
        higher = ranks[: full.index(best)] if best else ranks
        if sparse := [one for rank in higher[:2] for one in rank if self.sample.filled_share(one)]:
            others = best or [one for one in named if key(one.name) in headings.PLAIN_IDS]
            raise self._doubt(f"its column {sparse[0].name!r} is mostly empty", [*sparse, *others])
        if not best:
            return None
        first = best[0]
        rivals = [one for one in best[1:] if not _group_alike(first, one)]
        lower = [one for rank in full for one in rank if one not in best]
        # One account_id may be the shop's own, with all its users under it.
        rivals += [
            one
            for one in lower
            if (first.is_counter and one.repeats and (one.is_coded or one.distinct > 10))
            or (best is not full[0] and one.distinct > 1.5 * first.distinct)
        ]
        if rivals:
            raise self._doubt("several columns have such a heading", [first, *rivals], rows=False)
        return self._unless_a_label(first, columns) if best is full[-1] else first

    def _unless_a_label(self, column: Column, columns: list[Column]) -> Column:
        """A column headed "author" or "id" may hold the only labels that the table has."""
        if self.labels != "here" or column.is_coded or self._fixes_a_label(column):
            return column
        counts = self.sample.classes(column)
        if counts and 1 < len(counts) <= _MOST_LATIN_CLASSES <= counts.total() / len(counts):
            others = [one for one in columns if one is not column and headings.is_id_name(one.name)]
            raise self._doubt(f"{column.name!r} has only {len(counts)} values", [column, *others])
        return column

    def _by_values(self, columns: list[Column]) -> Column | None:
        """With no telling heading: a column that groups the rows, or one that names each row."""
        first = next((one for one in columns if one.name != INDEX and not one.is_counter), None)
        naming = [one for one in columns if not one.repeats and self._names_rows(one, one is first)]
        verdicts = {
            one: self._groups_users(one, one is first and not _without_index(naming))
            for one in columns
            if one.repeats and not headings.names_an_attribute(one.name)
        }
        sure = [one for one, verdict in verdicts.items() if verdict == "id"]
        maybe = [one for one, verdict in verdicts.items() if verdict == "maybe"]
        naming = _without_index(naming) if sure or maybe or _without_index(naming) else naming
        if len(sure) == 1 and not naming and (sure[0] is first or not maybe):
            return sure[0]
        if sure or maybe:
            raise self._doubt("no heading says", [*sure, *maybe, *naming])
        if len(naming) > 1:
            return self._best_of(naming)
        if not naming and first and not first.repeats and self._leads(first) and first.length <= 8:
            raise self._doubt("no heading says", [first])
        return naming[0] if naming else None

    def _best_of(self, naming: list[Column]) -> Column:
        """Of several columns that differ in every row, the one that is most like a user's id."""
        first, others = naming[0], naming[1:]
        likely = [one for one in naming if _may_name_users(one.name)]
        others = [one for one in others if not headings.names_a_thing(one.name)]
        if len(likely) == 1 and all(
            one.is_counter or not headings.is_id_name(one.name) or headings.names_a_thing(one.name)
            for one in naming
            if one not in likely
        ):
            return likely[0]
        if likely or (first.is_counter and others):
            raise self._doubt("no heading says", [first, *others], rows=False)
        return first

    def _names_rows(self, column: Column, is_first: bool) -> bool:
        name = column.name
        if headings.is_id_name(name) or name == INDEX or key(name) in headings.ROW_NUMBERS:
            return True
        if headings.names_an_attribute(name):
            return False
        leads = self._leads(column)
        if column.is_counter:
            return leads or not self.sample.has_header
        if column.is_coded and not column.mostly(evidence.NUMBER):
            return True
        if column.mostly(evidence.NUMBER):
            return leads or (is_first and (column.length >= 5 or not self.sample.has_header))
        one_word = all(value.isascii() and " " not in value for value in column.values)
        named = not self.sample.has_header or one_word or headings.names_a_person(name)
        return is_first and (column.is_coded or (leads and named))

    def _leads(self, column: Column) -> bool:
        """Whether it is the first column, after any saved index."""
        return column is next(one for one in self.sample if one is column or one.name != INDEX)

    def _groups_users(self, column: Column, leads: bool) -> Verdict:
        """Whether a column whose values recur is of users. ``leads``: no other could come first."""
        name, headed = column.name, self.sample.has_header
        if headings.is_id_name(name) and headings.names_a_thing(name):
            return "maybe" if leads and column.is_varied else "no"
        if headings.is_id_name(name) or (column.is_coded and key(name).endswith("id")):
            return "id" if leads or column.is_varied else "maybe"
        if headings.names_a_person(name):  # A few namesakes do not make a name the id.
            return "id" if leads else "maybe" if len(column.values) >= 2 * column.distinct else "no"
        if self.classes and {label_key(value) for value in column.values} <= set(self.classes):
            return "no"
        in_runs = column.comes_in_runs and (column.is_coded or column.distinct > 50)
        groups = in_runs or self._fixes_a_label(column)
        if not leads:
            # Amounts differ in length, where numbers that are ids mostly do not.
            is_amount = column.mostly(evidence.NUMBER) and len(set(map(len, column.values))) > 1
            coded = column.is_coded and not is_amount and not column.mostly(evidence.TIME_COUNT)
            return "maybe" if column.distinct >= 8 and (groups or coded) else "no"
        if self.labels == "elsewhere":
            return "id" if column.is_coded or not headed else "maybe"
        return self._id_or_label(column)

    def _id_or_label(self, column: Column) -> Verdict:
        """A leading column with no telling heading, whose values recur."""
        counts, headed = self.sample.classes(column), self.sample.has_header
        has_other_label, numbered = (
            self._fixes_a_label(column),
            column.mostly(evidence.WHOLE_NUMBER),
        )
        rows_each = counts.total() / len(counts) if counts else 0
        if column.is_coded:
            # Classes have codes too, such as 101 or C000008, but each has many rows.
            many = rows_each >= (20 if column.length <= 4 else 100) or (headed and rows_each == 0)
            return "maybe" if many and self.labels == "here" and not has_other_label else "id"
        if counts is None:
            return "id" if not headed and (numbered or has_other_label) else "maybe"
        is_latin = all(map(str.isascii, counts))
        most = _MOST_LATIN_CLASSES if is_latin else _MOST_CHINESE_CLASSES
        if has_other_label:
            return "id" if numbered and not headed and len(counts) > most else "maybe"
        is_label = len(counts) <= most and rows_each >= 3 and not column.are_names
        return "no" if is_label and self.labels == "here" else "maybe"

    def _fixes_a_label(self, column: Column) -> bool:
        """Whether some label is the same in all the rows that share a value of ``column``."""
        few = [one for one in self.sample if one is not column and not one.is_varied][:20]
        return any(column.fixes(one) for one in few if not one.is_prose and not one.is_time)

    def _doubt(self, why: str, columns: Sequence[Column], rows: bool = True) -> AmbiguousError:
        readings: dict[str, dict[str, object]] = {
            f"{one.name!r}{_example(one)} names the user": {"id_column": one.name}
            for one in columns[:5]
        }
        readings |= {"each row is a user": {"no_id": True}} if rows else {}
        cause = f"cannot tell which column of {self.sample.name} has the user ids: {why}"
        return AmbiguousError(cause, readings)


def matching_columns(
    columns: Sequence[Column], own: str | None, examples: Collection[str], has_header: bool
) -> list[Column]:
    """The columns of a second table, of labels or of opt-outs, that may hold the data's ids.

    The data's id column is headed ``own``, and has ids like ``examples``.
    """
    columns = [one for one in columns if one.values]
    if len(columns) < 2:
        return columns
    shapes = set(map(shape_of, examples))

    def is_alike(one: Column) -> bool:
        return not shapes or 2 * sum(shape_of(v) in shapes for v in one.values) >= len(one.values)

    def is_plain(one: Column) -> bool:
        return one.name == INDEX or key(one.name) in (*headings.PLAIN_IDS, *headings.ROW_NUMBERS)

    same = [one for one in columns if own and key(one.name) == key(own)]
    if same and not is_plain(same[0]):
        return same[:1]
    others = [
        one
        for one in columns
        if not (is_plain(one) or one.is_time or one.is_flag or one.is_prose)
        and not (headings.names_a_thing(one.name) or headings.names_an_attribute(one.name))
        and not headings.is_label_name(one.name)
    ]
    if headed := [one for one in others if key(one.name) in headings.ID_NAMES]:
        rival = [one for one in same if not one.is_counter]
        best = [one for one in headed if is_alike(one)] or headed
        return rival + ([one for one in best if key(one.name) in headings.USER_IDS] or best)
    others = [one for one in others if is_alike(one) and (one.is_coded or not one.repeats)] or [
        one for one in others[:1] if one is columns[0] and not any(map(is_plain, columns))
    ]
    if not has_header and others and others[0].is_counter:
        others = others[1:] or others
    plain = [one for one in columns if key(one.name) in headings.PLAIN_IDS]
    if others:  # A counter numbers the list's own rows, unless the data's ids have its heading.
        return [
            one for one in plain if is_alike(one) and (one in same or not one.is_counter)
        ] + others
    return plain or [
        one for one in columns if is_plain(one) and (one in same or not one.is_counter)
    ]


def _example(column: Column) -> str:
    return f" ({column.values[0][:20]}, ...)" if column.values else ""


def _without_index(columns: list[Column]) -> list[Column]:
    return [one for one in columns if one.name != INDEX]


def _may_name_users(heading: str) -> bool:
    """Whether a heading, such as ``reader_id``, is more telling than a plain ``id``."""
    plain = key(heading) in headings.PLAIN_IDS
    return headings.is_id_name(heading) and not plain and not headings.names_a_thing(heading)


def _group_alike(one: Column, other: Column) -> bool:
    """Whether two columns put the same rows together."""
    pairs = set(zip(one.cells, other.cells, strict=True))
    return len(pairs) == len(set(one.cells)) == len(set(other.cells))
