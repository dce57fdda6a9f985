"""fastText's supervised classifier, a model a target."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import fasttext
import pandas as pd

from benchmarks.peers.script import Peer, known, main, words

PREFIX = "__label__"


class FastText(Peer):
    def fit(self, texts: Sequence[str], labels: pd.DataFrame) -> None:
        lines = [" ".join(words(text)) for text in texts]
        epochs = min(max(300_000 // len(texts), 5), 50)
        self.models = {}
        with tempfile.TemporaryDirectory() as folder:
            examples = Path(folder, "examples.txt")
            for target, rows, y in known(labels):
                with examples.open("w", encoding="utf-8") as file:
                    for row, label in zip(rows, y, strict=True):
                        print(PREFIX + label, lines[row], file=file)
                self.models[target] = fasttext.train_supervised(
                    str(examples), lr=0.5, wordNgrams=2, epoch=epochs, thread=2, verbose=0
                )

    def predict(self, texts: Sequence[str]) -> dict[str, Any]:
        lines = [" ".join(words(text)) for text in texts]
        return {
            target: [best[0].removeprefix(PREFIX) for best in model.predict(lines)[0]]
            for target, model in self.models.items()
        }

    def save(self, folder: Path) -> None:
        for target, model in self.models.items():
            model.save_model(str(folder / f"{target}.bin"))

    def load(self, folder: Path) -> None:
        self.models = {path.stem: fasttext.load_model(str(path)) for path in folder.glob("*.bin")}


if __name__ == "__main__":
    main(FastText)
