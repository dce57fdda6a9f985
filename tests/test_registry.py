import sys

import click
import pytest
from click.testing import CliRunner

from profiler import Recipe, register_command, registry
from profiler.cli.main import cli
from profiler.errors import ProfilerError
from profiler.registry import COMMANDS, LEARNERS, TASKS, list_plugins
from profiler.tasks import Option, get_task, load_model, register_task

TASK = """
from profiler.model.recipe import Recipe
from profiler.tasks import Task
class Plugin(Task):
    name, api_version, recipes = {!r}, {}, [Recipe("only")]
"""


def problems():
    return {plugin["distribution"]: plugin["problem"] for plugin in list_plugins()}


def test_a_plugin_is_imported_only_when_asked_for(install):
    install("lazy-one", "lazy", TASK.format("lazy", 1))
    assert "lazy" in TASKS.names()
    get_task("users")
    assert "lazy_one" not in sys.modules
    assert get_task("lazy").name == "lazy"


def test_the_built_in_task_needs_no_install(monkeypatch):
    monkeypatch.setattr(registry, "entry_points", lambda group: [])
    assert TASKS.names() == ["users"]
    assert get_task("users").name == "users"
    with pytest.raises(ProfilerError, match=r"no task 'nope'; the tasks are users$"):
        get_task("nope")


def test_each_broken_plugin_is_named_and_stops_no_other(install):
    broken = {
        "no-import": ("a", "import not_there", "No module named 'not_there'"),
        "quits": ("b", "raise SystemExit(3)", "SystemExit"),
        "too-new": ("c", TASK.format("c", 2), "api_version is 2"),
        "no-task": ("d", "Plugin = 1", "not a subclass"),
        "misnamed": ("e", TASK.format("other", 1), "its name is 'other'"),
        "twin-one": ("twin", TASK.format("twin", 1), "twin-one and twin-two"),
        "twin-two": ("twin", TASK.format("twin", 1), "twin-one and twin-two"),
        "usurper": ("users", TASK.format("users", 1), "built-in"),
        "shadowed": ("train", TASK.format("train", 1), "a command of the core"),
    }
    for distribution, (name, code, _) in broken.items():
        install(distribution, name, code)
    install("sound", "sound", TASK.format("sound", 1))
    found = problems()
    for distribution, (_, _, why) in broken.items():
        assert distribution in found[distribution]
        assert why in found[distribution]
    assert found["sound"] is found["user-profiler"] is None
    assert type(get_task("users")).__module__ == "profiler.profiling.task"


def test_views_and_learners_are_checked_too(install):
    learner = "from profiler.learn.learners.linear import LinearLearner as Plugin"
    install("good-learner", "mine", learner, "profiler.learners")
    install("bad-view", "mine", learner, "profiler.views")
    install("second-forest", "forest", learner, "profiler.learners")
    found = problems()
    assert found["good-learner"] is None
    assert "not a subclass of profiler.View" in found["bad-view"]
    assert "built-in" in found["second-forest"]


def test_a_task_is_checked_when_it_is_registered(churn_class):
    for changes, why in [
        ({"name": "users"}, "already taken by user-profiler"),
        ({"name": "Two words"}, "lower-case word"),
        ({"api_version": 0}, "api_version is 0"),
        ({"recipes": ()}, "no recipes"),
        ({"options": [Option("seed", "")]}, "'seed' is already in use"),
    ]:
        with pytest.raises(ProfilerError, match=why):
            register_task(type("Changed", (churn_class,), changes))
    register_task(register_task(churn_class))
    with pytest.raises(ProfilerError, match=r"taken by profiler_churn\.Churn"):
        register_task(type("Rival", (churn_class,), {}))


def test_a_model_says_which_plugin_it_lacks(install, snippets, customers, tmp_path):
    code = snippets("plugins.md", "python")[0] + "Plugin = Churn"
    site = install("churn-tools", "churn", code)
    get_task("churn").train(customers, tmp_path / "model", recipe="linear")
    sys.path.remove(str(site))
    with pytest.raises(ProfilerError, match="install the plugin churn-tools"):
        load_model(tmp_path / "model")


def test_a_model_of_a_task_made_in_code_says_to_register_it(churn, customers, tmp_path):
    churn.train(customers, tmp_path / "model", recipe="linear")
    assert load_model(tmp_path / "model").task == "churn"
    TASKS.registered.clear()
    with pytest.raises(ProfilerError, match="call register_task"):
        load_model(tmp_path / "model")


def test_a_plugin_adds_a_command(install, snippets):
    code = snippets("plugins.md", "python")[-1] + "Plugin = classes"
    install("more-commands", "classes", code, "profiler.commands")
    install("no-command", "broken", "Plugin = print", "profiler.commands")
    install("second-train", "train", code, "profiler.commands")
    assert "From a plugin" in CliRunner().invoke(cli, ["--help"]).stdout
    assert "more_commands" not in sys.modules
    result = CliRunner().invoke(cli, ["classes", "absent.model"])
    assert (result.exit_code, "cannot open the model" in result.stderr) == (2, True)
    found = problems()
    assert found["more-commands"] is None
    assert "not a click.Command" in found["no-command"]
    assert "built-in" in found["second-train"]


def test_a_command_is_registered_in_code(monkeypatch):
    monkeypatch.setattr(COMMANDS, "registered", {})
    register_command("hello", click.Command("hello", callback=lambda: print("你好")))
    assert CliRunner().invoke(cli, ["hello"]).stdout == "你好\n"


@pytest.mark.parametrize("given", ["two", 1.5, True, "0"])
def test_an_option_s_type_is_checked_alike_from_python_and_the_command(churn, customers, given):
    with pytest.raises(ProfilerError, match="--folds must be") as refusal:
        churn.cross_validate(customers, folds=given)
    result = CliRunner().invoke(cli, ["churn", "cv", str(customers), "--folds", str(given)])
    assert str(refusal.value).partition("; got")[0] in result.stderr


def test_a_plugin_s_learner_builds_on_the_shared_trees(snippets, churn, customers, monkeypatch):
    monkeypatch.setattr(LEARNERS, "registered", {})
    exec(snippets("plugins.md", "python")[2], {"__name__": "extra"})
    members = {"trees": {"kind": "extra-trees", "views": ["all"], "trees": 20}}
    churn.train(
        customers,
        file := customers.with_name("model"),
        recipe=Recipe("extra", {"all": {"kind": "columns"}}, members),
    )
    LEARNERS.registered.clear()
    assert churn.evaluate(file, customers)["scores"]["churned"]["accuracy"] > 0.9
