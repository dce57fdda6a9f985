import subprocess
import sys
from importlib import import_module

import pytest

from profiler.extras import needing

IMPORT_WITHOUT = """
import sys
sys.modules.update(dict.fromkeys(sys.argv[2:]))
try:
    __import__(sys.argv[1])
except ValueError as refusal:
    print(refusal)
"""


@pytest.mark.parametrize(
    ("module", "absent", "command"),
    [
        ("profiler.serve", ["fastapi", "starlette", "uvicorn"], "pip install fastapi uvicorn"),
        ("profiler.learn.learners.boosting", ["lightgbm"], "pip install lightgbm"),
    ],
)
def test_a_missing_extra_names_its_packages(module, absent, command):
    program = [sys.executable, "-c", IMPORT_WITHOUT, module, *absent]
    assert subprocess.check_output(program, text=True).strip().endswith(command)


def test_another_missing_module_is_not_blamed_on_the_extra():
    with pytest.raises(ModuleNotFoundError), needing("lightgbm", purpose="boosting"):
        import_module("no_such_module")
