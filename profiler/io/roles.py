"""Proposing a role for each column of a raw behaviour log, for the user to accept or change."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping

from profiler.errors import AmbiguousError
from profiler.io import evidence, headings, lists
from profiler.io.evidence import Column, Sample
from profiler.io.header import INDEX
from profiler.io.headings import key

#: Columns by the option that names them, such as ``item_column``.
Roles = dict[str, list[str]]

_ORDER = ("item_column", "action_column", "value_column", "text_column", "feature")
_ITEM = re.compile(
    "(?:item|product|goods|sku|spu|asin|isbn|app|package|artist|album|song|track|movie|film|video"
    "|book|game|course|page|brand|shop|store|seller|merchant|publisher|genre|category|categories"
    "|subclass|creative|advertiser|商品|产品|应用|品牌|类目|品类|店铺|歌手|歌曲|电影|视频)"
    "s?(?:id|ids|no|code|name|names|list|编号|名称|名|列表)?$"
)
_ACTION = re.compile(
    "^(?:type|event|op|operation|类型)$|(?:action|behaviou?r|event|activity|interaction)"
    "(?:type|name)$|^(?:action|behaviou?r|activity)$|行为|操作|动作|事件类型"
)
_MEASURE = re.compile(
    "rating|score|stars|quantity|qty|duration|seconds|minutes|weight|cost|total|year|plays|clicks"
    "|评分|时长"
)
_WRITING = re.compile("title|description|summary|^bio|signature|标题|简介|描述|签名")
#: Ids that belong to one event or one visit, and so say nothing about a user who is new.
_EVENT_ID = re.compile(
    "^(?:order|session|event|transaction|request|log|invoice|basket|receipt|trace|review|comment"
    "|post|订单|流水)(?:id|no|number|编号|号)?$"
)
_MOST_ACTIONS = 30


class RawLogError(AmbiguousError):
    """A log of events that has no text, and whose columns were given no roles."""

    @property
    def roles(self) -> Mapping[str, object]:
        """The options that are proposed."""
        return next(iter(self.readings.values()))


def propose_roles(
    sample: Sample, user: str | None, taken: Collection[str], with_features: bool = False
) -> Roles:
    """Roles for the columns that are not ``taken``; none unless the table is like a log.

    A column that describes the user may be a label, so it is a feature only ``with_features``.
    """
    if user is None:
        return {}
    users = sample.column(user)
    keys = {by for _, by in sample.joined.values()}
    found: Roles = defaultdict(list)
    for column in map(sample.column, [*sample.columns, *sample.joined]):
        if column.name in (user, INDEX, *taken) or not _is_informative(sample, column):
            continue
        of_user = _describes_user(sample, column, users)
        if of_user is None and not with_features and _may_be_label(column):
            continue
        role = _user_role(column) if of_user else _event_role(column, sample, column.name in keys)
        if role and (with_features or role != "feature"):
            found[role].append(column.name)
    items = [sample.column(name) for name in found["item_column"]]
    is_log = any(names_items(one) or one.name in keys or _has_lists(one) for one in items)
    is_log |= users.repeats and bool(items or found["value_column"])
    return {role: found[role] for role in _ORDER if found[role]} if is_log else {}


def names_items(column: Column) -> bool:
    """Whether a column's heading is that of products, apps or the like."""
    return bool(_ITEM.search(key(column.name)))


def raw_log_error(sample: Sample, roles: Roles, texts: Collection[str]) -> RawLogError:
    """The refusal of a log without roles, any of whose ``texts`` might be meant as text."""
    readings: dict[str, Mapping[str, object]] = {"it is a log of events": roles}
    readings |= {f"{name!r} is the text": {"text_column": [name]} for name in list(texts)[:3]}
    return RawLogError(
        f"{sample.name} looks like a log of events, whose columns need roles; `profiler inspect` "
        "with the same files proposes them",
        readings,
    )


def _is_informative(sample: Sample, column: Column) -> bool:
    """Whether it varies, and is neither a date, a row's number nor a way to reach somebody."""
    if not column.values or column.is_time or key(column.name) in headings.ROW_NUMBERS:
        return False
    is_key = any(by == column.name for _, by in sample.joined.values())
    is_known = is_key or names_items(column) or headings.is_id_name(column.name)
    is_amount = _is_measure(column) or column.mostly(evidence.FRACTION, share=0.2)
    if column.mostly(evidence.PRIVATE, evidence.IP_ADDRESS) and not (is_known or is_amount):
        return False
    owner = sample if column.name in sample.columns else sample.joined[column.name][0]
    classes = owner.classes(column) if column.distinct == 1 else None
    return classes is None or len(classes) > 1


def _describes_user(sample: Sample, column: Column, users: Column) -> bool | None:
    """Whether all of a user's rows have one value; None if too few users recur to tell."""
    if column.name in sample.joined or users.name in sample.joined:
        return sample.describes_users(column.name, users.name)
    pairs = {(a, b) for a, b in zip(users.cells, column.cells, strict=True) if b}
    filled = sum(map(bool, column.cells))
    owners = len({user for user, _ in pairs})
    if filled - owners < min(10, 0.1 * filled):
        return None
    return len(pairs) == owners


def _may_be_label(column: Column) -> bool:
    name = key(column.name)
    is_plain = not (names_items(column) or _ACTION.search(name) or _is_measure(column))
    return is_plain and not column.is_varied and not _has_lists(column)


def _user_role(column: Column) -> str | None:
    name = column.name
    if headings.is_label_name(name) or headings.names_a_person(name):
        return None
    if _is_writing(column):
        return "text_column"
    if names_items(column) and _has_lists(column):
        return "item_column"
    if column.is_prose:
        return "text_column"
    is_number = column.mostly(evidence.NUMBER, share=0.99) and not _is_id(column)
    return "feature" if column.repeats or is_number else None


def _event_role(column: Column, sample: Sample, is_key: bool) -> str | None:
    name, is_own = key(column.name), column.name in sample.columns
    if _EVENT_ID.search(name) or (is_own and column.is_counter and not names_items(column)):
        return None
    if is_own and _ACTION.search(name) and column.distinct <= _MOST_ACTIONS:
        return "action_column"
    if name in headings.ID_NAMES and name not in ("author", "作者") and not is_key:
        return None
    if _is_writing(column):
        return "text_column"
    if column.mostly(evidence.NUMBER) and not _has_lists(column):
        if is_key or _is_id(column):
            return "item_column"
        if column.mostly(evidence.TIME_COUNT) or not column.mostly(evidence.NUMBER, share=0.999):
            return None
        return "value_column"
    if is_key or _has_lists(column) or (names_items(column) and column.repeats):
        return "item_column"
    # In a catalogue, what differs for every item is its name.
    if column.is_prose or (not is_own and not column.repeats and column.may_be_text):
        return "text_column"
    if headings.names_a_person(column.name) or (headings.is_label_name(column.name) and is_own):
        return None
    return "item_column" if column.repeats or names_items(column) or _is_id(column) else None


def _is_writing(column: Column) -> bool:
    headed = headings.stem(column.name) in headings.TEXT_NAMES or _WRITING.search(key(column.name))
    return bool(headed) and not _is_id(column) and not column.mostly(evidence.NUMBER)


def _is_measure(column: Column) -> bool:
    return headings.names_an_amount(column.name) or bool(_MEASURE.search(key(column.name)))


def _is_id(column: Column) -> bool:
    """By its heading, or because its numbers are written as codes are and amounts are not."""
    if headings.is_id_name(column.name) or re.match(r"(?i)id[_ -]", column.name):
        return True
    if _is_measure(column) or not column.mostly(evidence.WHOLE_NUMBER):
        return False
    is_padded = any(re.match(r"0\d", value) for value in column.values)
    one_length = len(set(map(len, column.values))) == 1 and column.length >= 4
    is_code = is_padded or one_length or column.length >= 7
    return names_items(column) or (is_code and not column.mostly(evidence.TIME_COUNT))


def _has_lists(column: Column) -> bool:
    if column.mostly(evidence.NUMBER) and not names_items(column):
        return False  # The commas are those of numbers.
    return lists.find_separator(column.values) is not None
