"""Which columns of labels are the targets."""

import pandas as pd

from profiler.errors import ProfilerError
from profiler.io.header import INDEX, SOGOU_TARGETS, TEXT_NAMES, key
from profiler.io.users.labels import AUTOMATIC_CLASSES, LabelColumn
from profiler.io.users.log import UserFile
from profiler.io.users.records import Options, Reading
from profiler.progress import notices


def label_columns(file: UserFile, options: Options, sogou: bool) -> list[LabelColumn]:
    """The columns that were asked for and, with no ``targets``, every other one as a candidate."""
    kinds = dict.fromkeys(options.get("targets") or (), "class")
    kinds |= dict.fromkeys(options.get("multi_label") or (), "tags")
    kinds |= dict.fromkeys(options.get("numeric") or (), "number")
    asked = {file.require(name): name for name in kinds}
    used = [file.id, *file.texts, *map(file.find, options.get("features") or ())]
    if clash := [name for name in asked if name in used]:
        raise ProfilerError(f"column {clash[0]} cannot be both a target and an input or the id")
    kinds = {own if str(name).isdecimal() else name: kinds[name] for own, name in asked.items()}
    coded = SOGOU_TARGETS if sogou or file.is_sogou else ()
    for name in () if options.get("targets") else file.names:
        if name not in [*asked, *used, *file.times, INDEX] and key(name) not in TEXT_NAMES:
            kinds |= {key(name): "class"} if key(name) in coded else {name: "auto"}
    unknown = options.get("unknown") or ()
    return [
        LabelColumn(name, kind, [*unknown, "0"] if key(name) in coded else unknown)
        for name, kind in kinds.items()
    ]


def targets_among(columns: list[LabelColumn], file: UserFile, reading: Reading) -> list[pd.Series]:
    """The labels by id of each column that, now that all is read, proves to be a target."""
    targets = []
    for column in columns:
        labels = column.labels()
        if labels is None:
            reading.ignored[column.name] = column.refusal or ""
            notices.info("column %r is not taken as a target: %s", column.name, column.refusal)
            continue
        targets.append(labels)
        reading.columns[file.require(column.name)] = "target"
        if column.conflicts:
            reading.conflicts[column.name] = column.conflicts
            notices.warning(
                "%d users have conflicting labels for %r, which are taken as unknown",
                *(column.conflicts, column.name),
            )
    if not targets and not file.texts:
        raise ProfilerError(
            f"{file.name} has no column of 2 to {AUTOMATIC_CLASSES} labels; name one with --target"
        )
    return targets
