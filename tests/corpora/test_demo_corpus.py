import subprocess
import sys

from profiler.cli.demo import CORPUS_FILES, SHOP_FILES


def test_the_committed_corpus_is_what_the_generator_writes(pytestconfig, tmp_path):
    corpus = pytestconfig.rootpath / "corpora" / "demo"
    subprocess.run([sys.executable, corpus / "make.py", tmp_path], check=True)

    written = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert set(written) == {*CORPUS_FILES, *SHOP_FILES}
    assert [name for name in written if written[name] != (corpus / name).read_bytes()] == []
