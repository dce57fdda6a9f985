"""Write the synthetic demo corpus, in the Sogou layout: python corpora/demo/make.py [FOLDER]"""

import argparse
import random
import re
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

HERE = Path(__file__).resolve().parent
SEED = 2016
USERS = {"demo.TRAIN": 1500, "held_out.TRAIN": 500, "demo.TEST": 100}

AGE_SHARES = [36, 26, 19, 12, 5, 2]
GENDER_SHARES = [57, 43]
EDUCATION_SHARES_BY_AGE = [
    [0, 0, 1, 28, 55, 16],
    [0, 3, 48, 34, 14, 1],
    [2, 7, 36, 32, 21, 2],
    [2, 5, 24, 33, 32, 4],
    [1, 2, 14, 32, 42, 9],
    [1, 1, 9, 28, 42, 19],
]
UNKNOWN_SHARES = [0.02, 0.02, 0.09]  # of age, gender and education

# Noise, so that the labels cannot be read off the queries.
PERSONAL_TASTE = 1.0  # the spread of the log of a person's liking for a topic
WRONG_LABELS = 0.03
SHARED_DEVICES = 0.15
REPEATS, TYPOS, SPACES, OTHER_KEYBOARDS = 0.06, 0.05, 0.15, 0.03
OTHER_KEYBOARD = str.maketrans(
    "么机学吗语电视价钱办0123456789", "麼機學嗎語電視價錢辦０１２３４５６７８９"
)


class Person(NamedTuple):
    """Positions in the label tables; the codes that are written count from 1."""

    age: int
    gender: int
    education: int


class Generator:
    def __init__(self, lexicon: dict[str, Any]) -> None:
        self.common = lexicon["common"]
        self.topics = list(lexicon["topics"].values())
        self.random = random.Random(SEED)

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def pick(self, shares: list[int]) -> int:
        return self.random.choices(range(len(shares)), shares)[0]

    def person(self) -> Person:
        age = self.pick(AGE_SHARES)
        return Person(age, self.pick(GENDER_SHARES), self.pick(EDUCATION_SHARES_BY_AGE[age]))

    def liking(self, person: Person, topic: dict[str, Any]) -> float:
        liking: float = topic["share"] * self.random.lognormvariate(0, PERSONAL_TASTE)
        for target, label in person._asdict().items():
            if leaning := topic.get(target):
                liking *= leaning[label] * len(leaning) / sum(leaning)
        return liking

    def query(self, topic: dict[str, Any]) -> str:
        words = self.common | topic
        gap = " " if self.chance(SPACES) else ""
        pattern = self.random.choice(topic["patterns"].split("|"))
        query = re.sub(
            r"{(\w+)}", lambda slot: self.random.choice(words[slot[1]].split()) + gap, pattern
        )
        if self.chance(TYPOS):
            dropped = self.random.randrange(len(query))
            query = query[:dropped] + query[dropped + 1 :]
        return (query.translate(OTHER_KEYBOARD) if self.chance(OTHER_KEYBOARDS) else query).strip()

    def queries(self, person: Person, count: int) -> list[str]:
        likings = [self.liking(person, topic) for topic in self.topics]
        queries = []
        for topic in self.random.choices(self.topics, likings, k=count):
            queries += [self.query(topic)] * (2 if self.chance(REPEATS) else 1)
        return queries

    def line(self, labelled: bool) -> str:
        person = self.person()
        queries = self.queries(person, 4 + int(self.random.expovariate(1 / 18)))
        if self.chance(SHARED_DEVICES):
            queries += self.queries(self.person(), len(queries) // 2)
        stated = self.person() if self.chance(WRONG_LABELS) else person
        codes = [
            "0" if self.chance(unknown) else str(label + 1)
            for label, unknown in zip(stated, UNKNOWN_SHARES, strict=True)
        ]
        user_id = self.random.randbytes(16).hex().upper()
        return "\t".join([user_id, *(codes if labelled else []), *queries]) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=HERE)
    folder = parser.parse_args().folder
    generator = Generator(tomllib.loads((HERE / "lexicon.toml").read_text("utf-8")))
    for name, users in USERS.items():
        lines = [generator.line(labelled=name.endswith(".TRAIN")) for _ in range(users)]
        (folder / name).write_bytes("".join(lines).encode("gb18030"))


if __name__ == "__main__":
    main()
