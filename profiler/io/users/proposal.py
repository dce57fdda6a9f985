"""The options that would train on a raw log, for ``inspect``."""

from collections.abc import Mapping
from typing import Any, cast

import pandas as pd

from profiler.errors import AmbiguousError
from profiler.io import fields, headings
from profiler.io.event_columns import names_events
from profiler.io.roles import RawLogError, names_items, propose_roles
from profiler.io.schema import KEYWORDS, named_targets
from profiler.io.source import Readable
from profiler.io.strings import STRING
from profiler.io.times import needs_zone
from profiler.io.users.log import Log
from profiler.io.users.records import Options


def propose_options(data: Readable, options: Options) -> tuple[dict[str, Any], bool]:
    """Options to add, as the command line names them, and whether the data needs them to be read.

    There are none if the data is not a log of events, or its columns have been given roles.
    """
    if names_events(options):
        return {}, False
    try:
        log, is_raw = Log.of_users(data, options), False
    except RawLogError as raw:
        log, is_raw = _opened(data, with_options(options, raw.roles)), True
    schema, sample = log.schema, log.sample
    if sample is None or schema.is_sogou:
        return {}, False
    taken = {*schema.dates, *schema.features, *(() if is_raw else schema.texts)}
    targets = [*filter(None, map(log.headings.find, named_targets(options)))]
    of_users = [name for name in schema.joins if sample.describes_users(name, schema.id)]
    if labels := options.get("labels"):
        columns = log.labels_in(labels, options).schema.columns
        shared = {*filter(None, map(log.headings.named, columns))}
        # Where one table has the labels and the profiles, the headings say which are which.
        targets = targets or [n for n in of_users if n in shared and headings.is_label_name(n)]
        taken |= shared - {*of_users} if targets else shared
    elif not targets:
        targets = [name for name in of_users if headings.is_label_name(name)]
    has_labels = bool(labels or targets)
    roles: dict[str, Any] = propose_roles(sample, schema.id, {*taken, *targets}, has_labels)
    items = [sample.column(name) for name in roles.get("item_column", ())]
    if not (roles and is_raw) and not any(map(names_items, items)):
        return {}, False
    if not is_raw and not options.get("text_columns"):
        roles["text_column"] = [*schema.texts, *roles.get("text_column", ())]
    schema = _opened(data, with_options(options, roles)).schema
    proposed: dict[str, Any] = {} if options.get("id_column") else {"id_column": schema.id}
    proposed |= roles
    if schema.time and fields.time_fields(schema.fields):
        proposed |= {} if options.get("time_column") else {"time_column": schema.time}
        times = pd.Series(sample.column(schema.time).values, dtype=STRING)
        if not schema.timezone and needs_zone(times, schema.day_first):
            proposed["timezone"] = "UTC"
    if targets and not named_targets(options):
        proposed["target"] = targets
    return proposed, is_raw


def _opened(data: Readable, options: Options) -> Log:
    """The log. Of several columns that may date its rows, the likeliest is proposed."""
    try:
        return Log.of_users(data, options)
    except AmbiguousError as doubt:
        first = next(iter(doubt.readings.values()))
        if list(first) != ["time_column"]:
            raise
        return Log.of_users(data, with_options(options, first))


def with_options(options: Options, more: Mapping[str, Any]) -> Options:
    """The keywords of `read_users`, with ``more`` options as the command line names them."""
    merged: dict[str, Any] = dict(options)
    for name, value in more.items():
        keyword = KEYWORDS.get(name, name)
        merged[keyword] = [*(merged.get(keyword) or ()), *value] if name in KEYWORDS else value
    return cast(Options, merged)
