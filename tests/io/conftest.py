import logging

import pytest


@pytest.fixture
def save(tmp_path):
    """Write text or bytes to a file and give its path."""

    def write(content, name="data.csv", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write


@pytest.fixture
def told(caplog):
    """The notices given, in ``told.text``."""
    caplog.set_level(logging.INFO, "profiler")
    return caplog


@pytest.fixture
def contents():
    """Users as plain data: ``{id: (texts, *labels)}``, with None for an unknown label."""

    def plain(users):
        labels = users.labels.astype(object).where(users.labels.notna(), None).to_numpy().tolist()
        rows = zip(users.ids, users.texts, labels, strict=True)
        assert len(set(users.ids)) == len(users)
        return {user: (texts, *known) for user, texts, known in rows}

    return plain


@pytest.fixture
def small_blocks(monkeypatch):
    """Make even a small file span many blocks."""
    monkeypatch.setattr("profiler.io.decoding.BLOCK_BYTES", 256)
