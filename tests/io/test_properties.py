import pandas as pd
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from profiler.errors import ProfilerError
from profiler.io import read_table, read_users, stream_users, write_table
from profiler.io.texts import Texts

quick = settings(
    max_examples=100,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
AWKWARD = ['"', ",", ";", "\t", "\n", "\r", "'", "=", "-", " ", "1", "0", "NA", "天", "😀", "\\"]
text = st.lists(
    st.sampled_from(AWKWARD) | st.characters(categories=["L", "N", "P", "S"]), max_size=8
).map("".join)
PIECES = [*AWKWARD, "\x01", "\0", "\ufeff", "###__###", "user_id", "text", "age", "sep=", '{"id":']
junk = st.lists(st.sampled_from([p.encode() for p in PIECES]) | st.binary(max_size=3)).map(b"".join)


@quick
@given(st.lists(text, min_size=1, max_size=6), st.sampled_from(["csv", "jsonl", "parquet", "xlsx"]))
def test_write_then_read_is_the_identity(tmp_path, texts, suffix):
    ids = [f"00{n}" for n in range(len(texts))]
    write_table(pd.DataFrame({"user_id": ids, "text": texts}), tmp_path / f"users.{suffix}")
    users = read_users(tmp_path / f"users.{suffix}")
    assert (users.ids, users.texts) == (ids, Texts.of(texts))


@quick
@given(
    st.lists(st.tuples(st.sampled_from("123456"), st.sampled_from("abc")), min_size=1),
    st.integers(1, 5),
)
def test_any_row_order_and_batch_size_give_the_same_users(save, rows, size):
    path = save("user_id,text\n" + "".join(f"{user},{text}\n" for user, text in rows))
    batches = stream_users(path, batch_size=size)
    found = [pair for batch in batches for pair in zip(batch.ids, batch.texts, strict=True)]
    order = dict.fromkeys(user for user, _ in rows)
    assert found == [(user, [text for who, text in rows if who == user]) for user in order]


@quick
@given(st.sampled_from([b"", b"user_id,age,text\n", b"A1\t1\t1\t1\tq\n" * 3]), junk)
def test_any_bytes_give_a_result_or_our_own_error(save, start, data):
    path = save(start + data)
    for read in [read_users, read_table]:
        try:
            assert len(read(path)) > 0
        except ProfilerError as error:
            assert path.name in str(error)
