"""Which columns are the targets: those named or, if none was, those that look like one."""

from collections.abc import Collection, Sequence

from profiler.errors import ProfilerError
from profiler.io import evidence, headings
from profiler.io.evidence import MOST_CLASSES, Column
from profiler.io.header import INDEX, Headings
from profiler.io.headings import SOGOU_TARGETS, key
from profiler.io.schema import Schema, named_targets
from profiler.io.users.labels import Kind, LabelColumn
from profiler.io.users.records import Options, Reading
from profiler.progress import notices

#: A column that varies within more than this share of the users who repeat it describes rows.
_CONFLICT_SHARE = 0.2
#: A column is nearly empty with under this share of the labels that the fullest one has.
_FILLED_SHARE = 0.1
_AUTHORS = ("author", "作者")


def label_columns(
    schema: Schema,
    columns: Headings,
    options: Options,
    partitions: Collection[str] = (),
    data: Schema | None = None,
) -> list[LabelColumn]:
    """The columns that were named or, if none was, every column without a role as a candidate.

    For a table of labels, ``data`` is the schema of the users, whose inputs are no targets here.
    """
    given: list[tuple[Sequence[str] | None, Kind]] = [
        (options.get("targets"), "class"),
        (options.get("multi_label"), "tags"),
        (options.get("numeric"), "number"),
    ]
    used = {schema.id, *schema.texts, *schema.features, *schema.fields.values()}
    if data and data.has_header and schema.has_header:
        used |= {*map(columns.named, [*data.features, *filter(None, data.fields.values())])}
    asked = {columns.require(name): (name, kind) for names, kind in given for name in names or ()}
    if clash := [name for name in asked if name in used]:
        raise ProfilerError(f"column {clash[0]} cannot be both a target and an input or the id")
    kinds = {own if str(name).isdecimal() else name: kind for own, (name, kind) in asked.items()}
    coded = SOGOU_TARGETS if schema.is_sogou else ()
    used |= {
        *schema.dates,
        *schema.joins,
        INDEX,
        *(name for name in partitions if not headings.is_label_name(name)),
    }
    for name in () if named_targets(options) else schema.columns:
        if name not in used and key(name) not in headings.TEXT_NAMES:
            kinds |= {key(name): "class"} if key(name) in coded else {name: "candidate"}
    kinds |= {name: "tags" for name in schema.tag_columns if kinds.get(name) == "candidate"}
    unknown = options.get("unknown") or ()
    return [
        LabelColumn(name, kind, [*unknown, "0"] if key(name) in coded else unknown)
        for name, kind in kinds.items()
    ]


def choose_targets(columns: Sequence[LabelColumn], reading: Reading) -> list[LabelColumn]:
    """The columns that prove to be targets, now that all is read. ``reading`` is told the rest."""
    for column in columns:
        column.forget_strays()
    refusals = {one.name: _refusal(one) for one in columns if one.kind == "candidate"}
    filled = {one.name: one.counts()[0] for one in columns if not refusals.get(one.name)}
    fullest = max(filled.values(), default=0)
    targets = []
    for column in columns:
        name, refusal = column.name, refusals.get(column.name)
        if name in refusals and not refusal and not headings.is_label_name(name):
            # Few labels are usual, so a lone column is judged against all users only if tiny.
            whole = max(fullest, reading.users if filled[name] < 10 else 0)
            if filled[name] < _FILLED_SHARE * whole:
                refusal = f"it is nearly empty, with a value for {filled[name]:,} users"
        column.tell_assumed()
        if refusal:
            reading.ignored[name] = refusal
            continue
        targets.append(column)
        if conflicts := column.counts()[2]:
            reading.conflicts[name] = conflicts
            notices.warning(
                "%d users have conflicting labels for %r, which are taken as unknown",
                *(conflicts, name),
            )
    for name, refusal in list(reading.ignored.items())[:20]:
        notices.info("column %r is not taken as a target: %s", name, refusal)
    return targets


def _refusal(column: LabelColumn) -> str | None:
    """Why a candidate does not look like a target. Its values would be readable in the model."""
    if column.overflowed:
        return f"it has over {MOST_CLASSES} values"
    name, classes = column.name, Column(column.name, column.classes)
    users, repeating, conflicts = column.counts()
    is_label = headings.is_label_name(name)
    if len(classes.cells) < 2:
        return "it has fewer than two values"
    if conflicts > max(_CONFLICT_SHARE * repeating, 0.05 * users) and not is_label:
        return f"it varies within {conflicts:,} users"
    if classes.mostly(evidence.URL, evidence.PRIVATE, evidence.IP_ADDRESS, share=0.2):
        return "it holds URLs, addresses or private numbers"
    is_handle = key(name) in headings.ID_NAMES and (
        classes.is_coded or users < 5 * classes.distinct
    )
    are_names = classes.are_names and not (is_label or headings.names_an_attribute(name))
    if headings.names_a_person(name) or is_handle or (are_names and key(name) not in _AUTHORS):
        return "it holds names or ids"
    if (
        headings.names_an_amount(name)
        and len(classes.cells) > 2
        and classes.mostly(evidence.NUMBER)
    ):
        return "it holds amounts, which --numeric would learn"
    if len(classes.cells) >= 4 and users < 1.5 * len(classes.cells):
        return "it has about one user for each value"
    return None
