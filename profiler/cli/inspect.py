"""``inspect``: what a data set or a model holds."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from profiler.cli import options, terminal
from profiler.evaluate.tables import cell, headlines
from profiler.profiling.options import LABELS, USERS, reading_options
from profiler.tasks.options import READING

FACTS = ("files", "layout", "format", "encoding", "delimiter")
COUNTS = ("rows", "users", "labelled_users", "without_text", "duplicates", "texts")
#: Classes listed for a target; ``--json`` has them all.
MOST_CLASSES = 50


@click.command()
@click.argument("paths", metavar="DATA...|MODEL", nargs=-1, required=True, type=options.PATH)
@options.declared([*USERS, *LABELS])
@options.declared(READING)
@options.json_option
def inspect(
    paths: tuple[Path, ...],
    as_json: bool,
    **given: Any,
) -> None:
    """Show how DATA is read, what it holds and what to fix; or what MODEL is and how it scored."""
    from profiler.profiling.analysis.inspection import inspect as run

    result = run(paths, **reading_options(given, labelled=True))
    if as_json:
        terminal.show_json(result)
    else:
        (_show_model if result["kind"] == "model" else _show_data)(result)


def _show_data(data: Mapping[str, Any]) -> None:
    facts = {name: data[name] for name in (*FACTS, *COUNTS)}
    if "events_per_user" in data:
        facts["without_events"] = facts.pop("without_text")
    _show_facts("Read", facts)
    columns = [{"column": name, "role": role} for name, role in data["columns"].items()]
    terminal.show_table(columns, "Columns")
    kinds = ["events"] if "events_per_user" in data else []
    kinds += ["texts", "characters"] if data["texts"] or not kinds else []
    amounts = [{"": name, **data[f"{name}_per_user"]} for name in kinds]
    terminal.show_table(amounts, "For each user")
    for name, target in data["targets"].items():
        title = f"{name}: {target['known']:,} known, {target['unknown']:,} unknown"
        rows = [target["range"]] if "range" in target else target["classes"]
        commonest = f"; the commonest {MOST_CLASSES} classes" * (len(rows) > MOST_CLASSES)
        terminal.show_table(rows[:MOST_CLASSES], title + commonest)
    terminal.show("Before training" if data["advice"] else "Nothing to fix before training.")
    for sentence in data["advice"]:
        terminal.show(f"- {terminal.harmless(sentence, one_line=True)}")
    if "command" in data:
        terminal.show("This looks like a log of events. Check the roles, and train with:")
        terminal.show(f"  {terminal.harmless(data['command'], one_line=True)}")


def _show_model(model: Mapping[str, Any]) -> None:
    recipe, data = model["recipe"], model.get("data", {})
    chosen = {name: model.get(name) for name in ("optimize", "resample")}
    _show_facts("Model", {"task": model["task"], "recipe": recipe["name"], **chosen})
    reading = data.get("reading", {})
    read = {name: reading[name] for name in FACTS if name in reading}
    plain = {name: value for name, value in data.items() if not isinstance(value, dict)}
    _show_facts("Trained on", plain | read)
    terminal.show_table(
        _column_rows(data.get("schema", {})) if "fields" in model else [], "Columns"
    )
    targets = [{"target": name, **target} for name, target in model["targets"].items()]
    terminal.show_table(targets, "Targets")
    stacks = {"stack": recipe["stack"]} if "stack" in recipe else {}
    parts = [
        {"part": name, "kind": part["kind"], "settings": _settings(part)}
        for section in (recipe["views"], recipe["members"], stacks)
        for name, part in section.items()
    ]
    terminal.show_table(parts, "Recipe")
    terminal.show_table(model.get("members", []), "Members")
    terminal.show_table(headlines(model.get("scores", {})), "Held-out scores")


def _column_rows(schema: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The columns that a model of a log needs, and the key of each that a joined table gave."""
    roles = {
        role: schema.get(f"{role}s", []) for role in ("text", "item", "action", "value", "feature")
    }
    roles["time"] = [
        own for name, own in schema.get("fields", {}).items() if name.startswith("time:")
    ]
    return [
        {"column": name, "role": role, "joined by": schema.get("joins", {}).get(name)}
        for role, names in roles.items()
        for name in names
    ]


def _settings(part: Mapping[str, Any]) -> str:
    """A part's options. A long list, such as a user dictionary, is only counted."""
    return " ".join(
        f"{name}=({len(value):,} items)"
        if isinstance(value, list) and len(value) > 10
        else f"{name}={json.dumps(value, ensure_ascii=False)}"
        for name, value in part.items()
        if name != "kind"
    )


def _show_facts(title: str, facts: Mapping[str, Any]) -> None:
    rows = [[name.replace("_", " "), cell(v)] for name, v in facts.items() if v is not None]
    if rows:
        terminal.show_grid(rows, [False, False], title)
