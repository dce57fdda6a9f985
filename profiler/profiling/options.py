"""The options of the user-profiling commands, each declared once."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

from profiler.model.recipe import GOALS, RESAMPLING
from profiler.tasks.options import ID_OPTIONS, LANG, READING, REPORT, Command, Option

if TYPE_CHECKING:
    from profiler.io.users.records import Options

_TRAINING: tuple[Command, ...] = ("train", "cv")
_LABELLED: tuple[Command, ...] = ("train", "evaluate", "cv")

#: Which users and texts to read.
USERS: tuple[Option, ...] = (
    *ID_OPTIONS,
    Option(
        "text_column",
        "A column of text, by name or position from 1.",
        repeatable=True,
        metavar="COLUMN",
    ),
    Option(
        "item_column",
        "A column of ids of things, such as products or apps. A cell may hold a list.",
        repeatable=True,
        metavar="COLUMN",
    ),
    Option(
        "action_column",
        "A column of what was done, such as view or buy.",
        repeatable=True,
        metavar="COLUMN",
    ),
    Option(
        "value_column",
        "A column of numbers that each row has, such as a price or a rating.",
        repeatable=True,
        metavar="COLUMN",
    ),
    Option(
        "time_column",
        "The column that dates each row, to learn from and for --since and --until.",
        metavar="COLUMN",
    ),
    Option(
        "join",
        "A table of users or items, whose columns are added by the column that it shares.",
        repeatable=True,
        metavar="FILE[=COLUMN]",
    ),
    Option("since", "Leave out rows before this date or time.", metavar="TIME"),
    Option("until", "Leave out rows after this date or time.", metavar="TIME"),
    Option(
        "exclude",
        "Ids of users to leave out, such as those who opted out.",
        type="input",
        repeatable=True,
    ),
    Option(
        "unknown", "A label that means not known, such as -1.", repeatable=True, metavar="VALUE"
    ),
)
#: Which labels to read.
LABELS: tuple[Option, ...] = (
    Option(
        "labels",
        "A table of ids and labels, where the data has none.",
        commands=_LABELLED,
        type="input",
    ),
    Option(
        "target",
        "A column of classes. Default: each that looks like one, unless any target is named.",
        commands=_LABELLED,
        repeatable=True,
        metavar="NAME",
    ),
    Option(
        "multi_label",
        "A column with several tags a user.",
        commands=_TRAINING,
        repeatable=True,
        metavar="COLUMN",
    ),
    Option(
        "numeric",
        "A column of numbers to predict.",
        commands=_TRAINING,
        repeatable=True,
        metavar="COLUMN",
    ),
    Option(
        "feature",
        "A side column to learn from, such as a city.",
        commands=_TRAINING,
        repeatable=True,
        metavar="COLUMN",
    ),
)
#: How to tokenise.
TOKENS: tuple[Option, ...] = (
    Option(
        "user_dict",
        "Words to keep whole, a line each: WORD [FREQUENCY] [TAG].",
        commands=_TRAINING,
        type="input",
    ),
    Option("stop_words", "Words to leave out, a line each.", commands=_TRAINING, type="input"),
    Option(
        "pos",
        "Parts of speech for the word vectors, as the starts of jieba's tags (n,v,j), or all.",
        commands=_TRAINING,
        metavar="TAGS",
    ),
)
#: How to learn.
LEARNING: tuple[Option, ...] = (
    Option(
        "unlabelled",
        "More users to learn from, beside those of DATA who have no label.",
        commands=_TRAINING,
        type="input",
    ),
    Option("vectors", "Pretrained vectors in word2vec's format.", commands=_TRAINING, type="input"),
    Option(
        "resample",
        "Even out the classes in each training fold. It implies --optimize macro-f1.",
        commands=_TRAINING,
        choices=RESAMPLING,
    ),
    Option(
        "optimize",
        "What to pick resampling and decision thresholds for. Default: accuracy.",
        commands=_TRAINING,
        choices=GOALS,
    ),
)
NAMES = Option("names", "Put words in place of Sogou's codes.", commands=("predict",), type="flag")
TOP = Option(
    "top", "How many words, texts and items to list.", type="integer", bounds=(1, None), metavar="N"
)
NAMES_LANG = replace(LANG, help="Language of --names.", commands=("predict",))
#: What to write.
OUTPUT: tuple[Option, ...] = (
    Option(
        "format",
        "sogou writes a submission: ID age gender education.",
        commands=("predict",),
        choices=("table", "sogou"),
        default="table",
    ),
    Option(
        "probabilities",
        "Add a column for each class's probability.",
        commands=("predict",),
        type="flag",
    ),
    Option(
        "min_precision",
        "Tag only the surest users, so that each class's tags are right this often.",
        commands=("predict",),
        type="number",
        bounds=(0, 1),
        metavar="P",
    ),
    Option("tag_empty", "Tag users who have no text, too.", commands=("predict",), type="flag"),
    NAMES,
    NAMES_LANG,
    Option(
        "vectors_out",
        "Also write a vector a user, for clustering and look-alikes.",
        commands=("predict",),
        type="table",
    ),
)
#: Those of ``audience``, beside the options that say which users to read.
AUDIENCE = (
    Option("by", "Also size each group of this column, such as a channel.", metavar="COLUMN"),
    NAMES,
    REPORT,
    replace(LANG, help="Language of the report and --names."),
)
#: Those of ``audit``, beside the options of ``train``.
AUDIT_OUTPUT = Option("output", "Write the doubtful labels as a table.", type="table")
AUDIT = (
    Option("next_out", "Write the users to label as a table.", type="table"),
    replace(
        TOP,
        help="How many of each list. Default: every disputed label and 100 users, of which 20 "
        "are shown.",
    ),
)


def reading_options(given: Mapping[str, Any], labelled: bool) -> "Options":
    """Those of a command's options that `read_users` takes, under its names for them."""
    from profiler.io.schema import KEYWORDS

    names = [option.name for option in (*READING, *USERS, *(LABELS if labelled else ()))]
    return cast(
        "Options", {KEYWORDS.get(name, name): given[name] for name in names if name in given}
    )
