"""Limits on input, set well above real use. Past one, the refusal is quick and names it."""

#: Classes or tags of one target.
CLASSES = 1_000
#: Characters that one user wrote in all.
USER_CHARACTERS = 20_000_000
#: Rows of one user in a behaviour log.
USER_EVENTS = 2_000_000
#: Bytes of a model file once unpacked.
MODEL_BYTES = 4 * 2**30
#: Characters of one row of a text file, and so of one field.
ROW_CHARACTERS = 25_000_000
#: A workbook is read whole: its bytes once unpacked, and the cells that its sheet spans.
WORKBOOK_BYTES, WORKBOOK_CELLS = 2**30, 30_000_000
#: Columns of a table.
COLUMNS = 20_000
#: Bytes of a model's JSON, which takes many times its size in memory.
MODEL_JSON_BYTES = 256 * 2**20
#: Words read from a file of pretrained vectors, which lists the commonest first.
PRETRAINED_WORDS = 500_000
#: Values of the column that an audience is split by.
AUDIENCE_GROUPS = 1_000
#: A model holds no readable term that fewer users than this wrote.
READABLE_TERM_USERS = 5
#: Bytes of the body of one request to ``profiler serve``.
REQUEST_BYTES = 8 * 2**20
#: Users in one request.
REQUEST_USERS = 10_000
#: Events in one request, over all its users.
REQUEST_EVENTS = 100_000
