import io
import json
import sys
import threading

from profiler import progress
from profiler.cli import bars, terminal

NASTY = "a\x1b[2J\x9b\r\u202e\ud800"


def test_control_characters_are_spelt_out(capsys):
    terminal.show_table([{NASTY: NASTY + "\n"}], NASTY)
    terminal.tell(NASTY)
    out, err = capsys.readouterr()
    assert err == "a\\u001b[2J\\u009b\\u000d\\u202e\\ud800\n"
    assert [line.isprintable() for line in out.strip().split("\n")] == [True] * 3


def test_json_stays_exact(capsys):
    terminal.show_json({"女": NASTY})
    out = capsys.readouterr().out
    assert json.loads(out) == {"女": NASTY}
    assert "女" in out
    assert out.replace("\n", "").isprintable()


def test_columns_line_up_under_wide_characters(capsys):
    terminal.show_table([{"class": "女性", "rows": 1200}, {"class": 2024, "rows": 5, "x": None}])
    assert capsys.readouterr().out == "class   rows\n女性   1,200\n2024       5\n\n"


def test_a_notice_is_given_once_on_stderr(capsys):
    with terminal.reporting():
        progress.notices.info("took %s", "gb18030")
        for _ in range(2):
            progress.notices.warning("lost a byte")
    assert capsys.readouterr() == ("", "took gb18030\nWarning: lost a byte\n")


def test_a_terminal_gets_bars_and_its_cursor_back(monkeypatch):
    screen = type("Screen", (io.StringIO,), {"isatty": lambda self: True})()
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setenv("TERM", "xterm")
    with terminal.reporting():
        never_closed = progress.step("Training [bold]", 4)
        never_closed.__enter__()(2)
        progress.notices.info("a [/notice]")
    drawn = screen.getvalue()
    assert all(words in drawn for words in ("Training [bold]", "50%", "a [/notice]", "\x1b[?25h"))


def test_a_log_gets_a_line_for_a_long_step_only(monkeypatch, capsys):
    with terminal.reporting():
        with progress.step("Short"):
            pass
        monkeypatch.setattr(bars, "QUIET_SECONDS", 0)
        with progress.step("Long"):
            for thread in threading.enumerate():
                if isinstance(thread, threading.Timer):
                    thread.join()
    assert capsys.readouterr().err == "Long...\n"
