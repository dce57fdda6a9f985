"""Which column holds the user ids. The schema and the ``table`` task both ask here."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from profiler.errors import AmbiguousError
from profiler.io import evidence, headings
from profiler.io.evidence import Column, Sample
from profiler.io.header import INDEX
from profiler.io.headings import key
from profiler.io.values import label_key

_RANKS = (headings.USER_IDS, headings.ACCOUNT_IDS, headings.USER_HANDLES)
#: With more values than these, repeated small numbers or words may as well be users as classes.
_MOST_NUMBERED_CLASSES, _MOST_NAMED_CLASSES = 10, 20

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
        if named := self._by_heading([one for one in headed if one.is_varied]):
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
        named = key(column.name) in (*headings.USER_IDS, *headings.ACCOUNT_IDS)
        filled = sum(1 for cell in column.cells if cell.strip()) if named else len(column.values)
        return 2 * filled < len(column.cells)

    def _by_heading(self, columns: list[Column]) -> Column | None:
        ranks = [
            [one for name in rank for one in columns if key(one.name) == name] for rank in _RANKS
        ]
        full = [[one for one in rank if not self._is_sparse(one)] for rank in ranks]
        best = next(filter(None, full), [])
        higher = ranks[: full.index(best)] if best else ranks
        if sparse := [one for rank in higher[:2] for one in rank if one.values]:
            others = best or [one for one in columns if key(one.name) in headings.PLAIN_IDS]
            raise self._doubt(f"its column {sparse[0].name!r} is mostly empty", [*sparse, *others])
        if not best:
            return None
        first = best[0]
        rivals = [one for one in best[1:] if not _group_alike(first, one)]
        if first.is_counter:
            rivals += [one for rank in full for one in rank if one.repeats and one not in rivals]
        if rivals:
            raise self._doubt("several columns have such a heading", [first, *rivals], rows=False)
        return self._unless_a_label(first, columns) if best is full[-1] else first

    def _unless_a_label(self, column: Column, columns: list[Column]) -> Column:
        """A column headed "author" or "id" may hold the only labels that the table has."""
        if self.labels != "here" or column.is_coded or self._fixes_a_label(column):
            return column
        counts = self.sample.classes(column)
        if counts and 1 < len(counts) <= _MOST_NUMBERED_CLASSES <= counts.total() / len(counts):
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
        if not naming and first and not first.repeats and self._may_be_a_name(first):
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
        leads = column is next(iter(self.sample))
        if column.is_counter:
            return leads or not self.sample.has_header
        if column.is_coded and not column.mostly(evidence.NUMBER):
            return True
        if column.mostly(evidence.NUMBER):
            return leads or (is_first and (column.length >= 5 or not self.sample.has_header))
        one_word = all(value.isascii() and " " not in value for value in column.values)
        named = not self.sample.has_header or one_word or headings.names_a_person(name)
        return is_first and (column.is_coded or (leads and named))

    def _may_be_a_name(self, column: Column) -> bool:
        return column is next(iter(self.sample)) and column.length <= 8

    def _groups_users(self, column: Column, leads: bool) -> Verdict:
        """Whether a column whose values recur is of users. ``leads``: no other could come first."""
        name, headed = column.name, self.sample.has_header
        if headings.is_id_name(name) and headings.names_a_thing(name):
            return "maybe" if leads and column.is_varied else "no"
        if headings.is_id_name(name) or (column.is_coded and key(name).endswith("id")):
            return "id" if leads or column.is_varied else "maybe"
        if headings.names_a_person(name):
            return "id" if leads else "maybe"
        if self.classes and {label_key(value) for value in column.values} <= set(self.classes):
            return "no"
        groups = self._fixes_a_label(column) or (column.comes_in_runs and column.distinct > 50)
        if not leads:
            coded = column.is_coded and column.length >= 4
            coded = coded and not column.mostly(evidence.NUMBER) and column.distinct >= 8
            return "maybe" if (groups and column.distinct >= 8) or coded else "no"
        if self.labels == "elsewhere":
            return "id" if column.is_coded or not headed else "maybe"
        counts = self.sample.classes(column)
        numbered = column.mostly(evidence.WHOLE_NUMBER)
        if counts is None:
            return "id" if column.is_coded or (not headed and (numbered or groups)) else "maybe"
        rows_each = counts.total() / len(counts)
        if column.is_coded:
            return "id" if groups or rows_each < 100 or self.labels != "here" else "maybe"
        most = _MOST_NUMBERED_CLASSES if numbered else _MOST_NAMED_CLASSES
        if groups and numbered and not headed and len(counts) > most:
            return "id"
        is_label = self.labels == "here" and len(counts) <= most and rows_each >= 3 and not groups
        return "no" if is_label else "maybe"

    def _fixes_a_label(self, column: Column) -> bool:
        """Whether some label is the same in all the rows that share a value of ``column``."""
        few = [one for one in self.sample if one is not column and not one.is_varied][:20]
        return any(column.fixes(one) for one in few if not one.is_prose and not one.is_time)

    def _doubt(self, why: str, columns: Sequence[Column], rows: bool = True) -> AmbiguousError:
        readings: dict[str, dict[str, object]] = {
            f"{one.name!r} ({one.values[0][:20]}, ...) names the user": {"id_column": one.name}
            for one in columns[:5]
            if one.values
        }
        readings |= {"each row is a user": {"no_id": True}} if rows else {}
        cause = f"cannot tell which column of {self.sample.name} has the user ids: {why}"
        return AmbiguousError(cause, readings)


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
