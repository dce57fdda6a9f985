import sys

import pytest

from profiler.errors import ProfilerError
from profiler.tasks import Option, get_task, load_model, register_task, registry
from profiler.tasks.listing import list_plugins

TASK = """
from profiler.model.recipe import Recipe
from profiler.tasks import Task
class Plugin(Task):
    name, api_version, recipes = {!r}, {}, [Recipe("only")]
"""


def problems(**options):
    return {plugin["distribution"]: plugin["problem"] for plugin in list_plugins(**options)}


def test_a_plugin_is_imported_only_when_asked_for(install):
    install("lazy-one", "lazy", TASK.format("lazy", 1))
    assert "lazy" in registry.task_names()
    get_task("users")
    assert "lazy_one" not in sys.modules
    assert get_task("lazy").name == "lazy"


def test_the_built_in_task_needs_no_install(monkeypatch):
    monkeypatch.setattr(registry, "entry_points", lambda group: [])
    assert registry.task_names() == ["users"]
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
    found = problems(commands=["train"])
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
    assert "not a subclass of profiler.view.View" in found["bad-view"]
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
    registry._registered.clear()
    with pytest.raises(ProfilerError, match="call register_task"):
        load_model(tmp_path / "model")
