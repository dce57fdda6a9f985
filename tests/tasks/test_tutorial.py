import os
import shlex
import subprocess
import sys

import pandas as pd


def test_the_example_package_installs_and_runs(snippets, customers, tmp_path):
    package, site = tmp_path / "profiler-churn", tmp_path / "site"
    package.mkdir()
    module, usage = snippets("plugins.md", "python")[:2]
    (package / "pyproject.toml").write_text(snippets("plugins.md", "toml")[0])
    (package / "profiler_churn.py").write_text(module)

    def python(*arguments):
        path = os.pathsep.join(filter(None, [str(site), os.environ.get("PYTHONPATH")]))
        done = subprocess.run(
            [sys.executable, *arguments],
            cwd=tmp_path,
            env={**os.environ, "PYTHONPATH": path},
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    python("-m", "pip", "install", "--no-index", "--no-build-isolation", "-t", site, package)
    lines = snippets("plugins.md", "sh")[0].splitlines()
    plugins, cv, train, _ = (python("-m", *shlex.split(line)) for line in lines)
    assert "profiler-churn" in plugins
    assert "blend" in cv
    assert "forest" in train
    assert set(pd.read_csv(tmp_path / "leavers.csv")["churned"]) == {"yes"}
    assert "Columns and churned" in (tmp_path / "churn.html").read_text("utf-8")
    assert float(python("-c", usage).split()[0]) > 0.8


def test_the_snippets_about_scores_run(snippets, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for code in snippets("evaluation.md", "python"):
        exec(code, {})
    assert capsys.readouterr().out.split()[0] == "1.0"
    assert "气温" in (tmp_path / "weights.html").read_text("utf-8")
