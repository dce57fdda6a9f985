"""Limits on input, set well above real use. Past one, the refusal is quick and names it."""

#: Classes or tags of one target.
CLASSES = 1_000
#: Characters that one user wrote in all.
USER_CHARACTERS = 20_000_000
#: Bytes of a model file once unpacked.
MODEL_BYTES = 4 * 2**30
#: Characters of one row of a text file, and so of one field.
ROW_CHARACTERS = 25_000_000
#: Columns of a table.
COLUMNS = 20_000
