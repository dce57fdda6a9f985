"""``demo``: train, evaluate and tag on the synthetic corpus."""

import shutil
import tempfile
from contextlib import nullcontext
from pathlib import Path

import click

import profiler
from profiler.cli import terminal
from profiler.errors import ProfilerError
from profiler.evaluate.tables import headlines
from profiler.io import read_table, read_users
from profiler.tasks import get_task

CORPUS_FILES = ["demo.TRAIN", "held_out.TRAIN", "demo.TEST"]
#: The behaviour log that docs/behaviour-logs.md works through.
SHOP_FILES = ["events.csv", "items.csv", "users.csv", "new_events.csv"]
ENCODING = "gb18030"
USERS_SHOWN, QUERIES_SHOWN = 5, 6


@click.command()
@click.option(
    "--keep",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Leave the corpus, the model, the tags and a behaviour log in this new or empty folder.",
)
def demo(keep: Path | None) -> None:
    """Train, evaluate and tag on a small synthetic corpus of search queries."""
    if keep:
        keep.mkdir(parents=True, exist_ok=True)
        if any(keep.iterdir()):
            raise ProfilerError(f"{keep} is not empty; give --keep a new folder")
    with nullcontext(keep) if keep else tempfile.TemporaryDirectory() as folder:
        _demonstrate(Path(folder))
    if keep:
        for name in SHOP_FILES:
            shutil.copyfile(_corpus() / name, keep / name)
        terminal.tell(f"The corpus, demo.model and tags.csv are in {keep}")
        terminal.tell(f"So is a shop's synthetic behaviour log: {', '.join(SHOP_FILES)}")
    else:
        terminal.tell("To try these commands yourself: profiler demo --keep FOLDER")


def _corpus() -> Path:
    """The corpus is inside the package once installed, and beside it in a checkout."""
    package = Path(profiler.__file__).parent
    installed = package / "demo_corpus"
    return installed if installed.is_dir() else package.parent / "corpora" / "demo"


def _demonstrate(folder: Path) -> None:
    train, held_out, new = (shutil.copyfile(_corpus() / n, folder / n) for n in CORPUS_FILES)
    model, tags = folder / "demo.model", folder / "tags.csv"
    task = get_task("users")
    terminal.show("These users are synthetic: their scores say nothing about real ones.\n")

    terminal.show(f"$ profiler train {train.name} -o {model.name}")
    terminal.show_table(task.train(train, model, encoding=ENCODING).summary["members"], "Members")

    terminal.show(f"$ profiler evaluate {model.name} {held_out.name}")
    scores = task.evaluate(model, held_out, encoding=ENCODING)["scores"]
    terminal.show_table(headlines(scores), "Scores on fresh synthetic users")

    terminal.show(f"$ profiler predict {model.name} {new.name} -o {tags.name} --names")
    task.predict_file(model, new, tags, names=True, encoding=ENCODING)
    tagged = read_table(tags).frame.head(USERS_SHOWN).to_dict("records")
    for row, queries in zip(tagged, read_users(new, encoding=ENCODING).texts, strict=False):
        said = [f"{name} {row[name]} ({float(row[f'{name}_confidence']):.0%})" for name in scores]
        terminal.show(f"{' | '.join(queries[:QUERIES_SHOWN])} ...\n  -> {', '.join(said)}")
