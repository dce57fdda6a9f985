"""The one rule for user ids, in data, in labels and in lists."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from pathlib import PurePath
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from profiler.errors import ProfilerError
from profiler.io.strings import to_pandas

#: What survey tools write for a question that was not answered.
NO_ANSWER = ("(空)", "(跳过)")
_NULLS = r"NULL null Null (null) \N nan NaN NAN None NA N/A n/a <NA> #N/A undefined - -- ?"
#: What databases and programs write for no value. Case counts, since Nan and Na are names.
NULLS = frozenset([*_NULLS.split(), *NO_ANSWER])
#: Each pattern is replaced in turn. They are written so that Spark reads them as Arrow does.
REWRITES = (
    (r"[\p{Cf}\x{FE00}-\x{FE0F}]", ""),  # invisible characters
    (r"^[\p{Z}\p{Cc}]+|[\p{Z}\p{Cc}]+$", ""),
    (r'^="(.*)"$', r"\1"),  # how exports keep a spreadsheet from reading an id as a number
    (r"^(-?[0-9]{1,15})\.0+$", r"\1"),  # pandas writes 7 as 7.0 in a column that has gaps
)
#: A spreadsheet keeps this many digits of a number.
SHEET_DIGITS = 15
#: Ids that have lost digits: an exponent, or a float too long to be exact.
ROUNDED = r"^[0-9]+([.,][0-9]+[Ee]\+?|[Ee]\+)[0-9]{1,3}$|^[0-9]{16,}\.0+$"
_BARE_EXPONENT = r"^[1-9][Ee][12][0-9]$"
#: Ids end in this many zeros, between them, about once in a million.
_TELLING_ZEROS = 6
_PACKED = (".gz", ".bz2", ".xz", ".zst", ".zip")
_TABLES = (".csv", ".tsv", ".json", ".jsonl", ".parquet", ".orc", ".xlsx", ".xls", ".ods")
_SUFFIXES = (*_TABLES, ".txt", ".text", ".log", ".dat", ".data", ".md", ".train", ".test")
_PART_FOLDER = r"(?i).*=.*|[\d_.-]+|(?:day|week|month|part|batch|run)\W?\d+"


def clean_ids(cells: pd.Series, where: Callable[[Any], str], of: str = "users") -> pd.Series:
    """Ids as they are compared and written, empty where a row has none. Rounded ids are refused.

    ``where`` places an index of ``cells`` for the message, and ``of`` is what the ids name.
    """
    ids = pa.chunked_array([pa.array(cells, pa.large_string())]).combine_chunks()
    if not pc.all(pc.ascii_is_alnum(ids), min_count=0).as_py():
        encoded = ids.dictionary_encode()
        distinct = encoded.dictionary
        for pattern, replacement in REWRITES:
            distinct = pc.replace_substring_regex(distinct, pattern, replacement)
        ids = distinct.take(encoded.indices)
    ids = pc.if_else(pc.is_in(ids, pa.array(NULLS, pa.large_string())), "", ids)
    # Short runs of digits, the usual ids, cannot have been rounded.
    is_whole = pc.and_(pc.ascii_is_decimal(ids), pc.less_equal(pc.binary_length(ids), SHEET_DIGITS))
    if not pc.all(is_whole).as_py() and (rounded := _rounded(pc.unique(ids))):
        row = cells.index[pc.index(ids, rounded).as_py()]
        raise ProfilerError(
            f"{where(row)}: the id {rounded!r} was rounded by a spreadsheet, which merges {of}; "
            "export the ids again as text"
        )
    return pd.Series(to_pandas(ids).array, cells.index, name=cells.name)


def clean_id(given: object) -> str:
    """`clean_ids` for one id that was typed."""
    return str(clean_ids(pd.Series([str(given)]), lambda row: "the id given").iloc[0])


def _rounded(ids: pa.Array) -> str | None:
    def matching(pattern: str) -> pa.Array:
        return ids.filter(pc.match_substring_regex(ids, pattern))

    found = matching(f"{ROUNDED}|{_BARE_EXPONENT}").to_pylist()
    # Among other ids with letters, 1e17 is only a short hash.
    if found and len(matching("[A-Za-z]")) > len(found):
        found = matching(ROUNDED).to_pylist()
    if found:
        return str(found[0])
    long = pc.replace_substring(matching(r"^[0-9]{16,}$|^[0-9]{1,3}(,[0-9]{3}){5,}$"), ",", "")
    if not len(long) or not pc.all(pc.match_substring_regex(long, "^[0-9]{15}0+$")).as_py():
        return None
    zeros = sum(len(one) - len(one.rstrip("0")) for one in long.to_pylist())
    return str(matching("^[0-9,]{16,}$")[0]) if zeros >= _TELLING_ZEROS else None


def loose_key(user: str) -> str:
    """What ids share that differ only by leading zeros, case or width."""
    plain = user if user.isascii() else unicodedata.normalize("NFKC", user)
    return plain.casefold().lstrip("0") or "0"


def shape_of(user: str) -> str:
    """What ids of one system share: the sorts of character that they have."""
    key = loose_key(user.removesuffix(".0"))
    if re.fullmatch(r"[0-9]+x?|[0-9.,]+e\+?[0-9]{1,2}", key):
        return "digits"
    sorts = {"digit": "[0-9]", "letter": "[a-z]", "other": "[^\0-\x7f]", "mark": "[@:/-]"}
    return " ".join(sort for sort, pattern in sorts.items() if re.search(pattern, key))


def ids_from_files(paths: Iterable[str]) -> list[str]:
    """Each file's name without its suffix, or its folder's name where users have a folder each."""
    files = [PurePath(path) for path in paths]
    plain = [file.with_suffix("") if file.suffix in _PACKED else file for file in files]
    names = [file.stem if file.suffix.lower() in _SUFFIXES else file.name for file in plain]
    folders = [file.parent.name for file in files]
    if len(set(names)) < len(names) and not look_like_user_ids(names):
        # Names recur in several folders: either day1/ann.txt or 9001/posts.txt.
        are_parts = all(re.fullmatch(_PART_FOLDER, folder) for folder in folders)
        if len(set(names)) == 1 or look_like_user_ids(folders):
            names = folders
        elif not are_parts and len(set(folders)) > 1:
            raise ProfilerError(
                f"--id-from-file cannot tell whether {files[0]} is of the user {names[0]!r} or of "
                f"{folders[0]!r}; name each file after its user, in one folder"
            )
    return list(clean_ids(pd.Series(names), lambda number: str(files[number])))


def look_like_user_ids(file_names: Iterable[str]) -> bool:
    """Whether several files are named as users are, rather than by a date or a part number."""
    names = set(file_names)
    user = r"[0-9]{4,}|[0-9A-Fa-f-]{16,}|(?i:u|uid|user)[_-]?[0-9]+"
    part = r"(?:19|20)\d\d(?:[01]\d(?:[0-3]\d\d{0,6})?)?|00.*"
    return len(names) > 1 and all(
        re.fullmatch(user, name) and not re.fullmatch(part, name) for name in names
    )
