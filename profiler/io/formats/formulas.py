"""Keeping text from being run as a formula when a CSV file is opened in a spreadsheet."""

import pyarrow as pa
import pyarrow.compute as pc

# Text that already has the apostrophe gets one more, so that restoring it is exact.
_FORMULA = r"'*[=+\-@\t\r]"
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


def escape(cells: pa.Array) -> pa.Array:
    """Put an apostrophe before each formula-like cell. Numbers are left alone."""
    risky = pc.and_not(
        pc.match_substring_regex(cells, f"^{_FORMULA}"), pc.match_substring_regex(cells, _NUMBER)
    )
    return pc.if_else(risky, pc.binary_replace_slice(cells, 0, 0, "'"), cells)


def restore(cells: pa.Array) -> pa.Array:
    """Undo `escape`."""
    escaped = pc.match_substring_regex(cells, f"^'{_FORMULA}")
    return pc.if_else(escaped, pc.utf8_slice_codeunits(cells, 1), cells)
