"""Write the synthetic demo corpus: python corpora/demo/make.py [FOLDER]

It has search queries in the Sogou layout, and a shop's behaviour log as CSV.
"""

import argparse
import csv
import random
import re
import tomllib
from datetime import datetime, timedelta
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

SHOPPERS, NEW_SHOPPERS = 1200, 100
LOG_START, NEW_LOG_START, LOG_WEEKS = datetime(2016, 9, 5), datetime(2016, 10, 3), 4
AGE_BANDS = ["under 24", "under 24", "24-30", "over 30", "over 30", "over 30"]
GENDERS = ["male", "female"]
USUAL_HOURS = [21, 23, 21, 15, 12, 10]  # by age
WEEKEND_SHARES = [0.55, 0.3, 0.4, 0.3, 0.25, 0.25]  # of visits, by age
BUYING_SHARES = [0.1, 0.15, 0.25, 0.3, 0.3, 0.25]  # of the items viewed, by age
CART_SHARE, BIO_SHARE = 0.15, 0.6


class Person(NamedTuple):
    """Positions in the label tables; the codes that are written count from 1."""

    age: int
    gender: int
    education: int


class People:
    """Draws people and their tastes."""

    def __init__(self) -> None:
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


class Searches(People):
    def __init__(self, lexicon: dict[str, Any]) -> None:
        super().__init__()
        self.common = lexicon["common"]
        self.topics = list(lexicon["topics"].values())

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


class Item(NamedTuple):
    item_id: int
    brand: str
    title: str
    price: int


class Shop(People):
    def __init__(self, lexicon: dict[str, Any]) -> None:
        super().__init__()
        self.cities = lexicon["cities"].split()
        self.departments = list(lexicon["departments"].values())
        self.items: list[Item] = []
        for department in self.departments:
            start = len(self.items)
            for brand in department["brands"].split():
                for goods in department["goods"].split():
                    price = round(department["price"] * self.random.lognormvariate(0, 0.4))
                    self.items.append(Item(10001 + len(self.items), brand, brand + goods, price))
            department["items"] = self.items[start:]

    def visit(self, person: Person, department: dict[str, Any], start: datetime) -> list[list[Any]]:
        """The time, item, type and amount of each event of one visit to a department."""
        weekend = self.chance(WEEKEND_SHARES[person.age])
        time = start + timedelta(
            weeks=self.random.randrange(LOG_WEEKS),
            days=self.random.choice(range(5, 7) if weekend else range(5)),
            minutes=round(60 * self.random.gauss(USUAL_HOURS[person.age], 3)) % (24 * 60),
        )
        events = []
        for item in self.random.sample(department["items"], self.random.randint(1, 3)):
            steps: list[tuple[str, int | None]] = [("view", None)]
            if self.chance(CART_SHARE):
                steps.append(("cart", None))
            if self.chance(BUYING_SHARES[person.age]):
                steps.append(("buy", item.price))
            for action, amount in steps:
                time += timedelta(minutes=self.random.randint(1, 4))
                events.append([f"{time:%Y-%m-%d %H:%M}", item.item_id, action, amount])
        return events

    def shopper(self, user: str, start: datetime) -> tuple[list[str], list[list[Any]]]:
        """A row of the table of users, and that user's events. New users have no labels."""
        person = self.person()
        likings = [self.liking(person, department) for department in self.departments]
        visits = 2 + int(self.random.expovariate(1 / 4))
        favourite, *visited = self.random.choices(self.departments, likings, k=1 + visits)
        events = [[user, *event] for one in visited for event in self.visit(person, one, start)]
        stated = self.person() if self.chance(WRONG_LABELS) else person
        labels = [GENDERS[stated.gender], AGE_BANDS[stated.age]] if start == LOG_START else ["", ""]
        bio = self.random.choice(favourite["bios"].split("|")) if self.chance(BIO_SHARE) else ""
        return [user, *labels, self.random.choice(self.cities), bio], events

    def tables(self) -> dict[str, list[Any]]:
        """Each file's rows, with its header."""
        starts = [LOG_START] * SHOPPERS + [NEW_LOG_START] * NEW_SHOPPERS
        shoppers = [self.shopper(f"u{n:04}", start) for n, start in enumerate(starts, 1)]

        def log(some: list[Any]) -> list[Any]:
            events = sorted((row for _, rows in some for row in rows), key=lambda row: row[1])
            return [["user_id", "time", "item_id", "type", "amount"], *events]

        return {
            "events.csv": log(shoppers[:SHOPPERS]),
            "new_events.csv": log(shoppers[SHOPPERS:]),
            "items.csv": [["item_id", "brand", "title"], *(item[:3] for item in self.items)],
            "users.csv": [["user_id", "gender", "age", "city", "bio"], *(u for u, _ in shoppers)],
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=HERE)
    folder = parser.parse_args().folder
    searches = Searches(tomllib.loads((HERE / "lexicon.toml").read_text("utf-8")))
    for name, users in USERS.items():
        lines = [searches.line(labelled=name.endswith(".TRAIN")) for _ in range(users)]
        (folder / name).write_bytes("".join(lines).encode("gb18030"))
    shop = Shop(tomllib.loads((HERE / "shop.toml").read_text("utf-8")))
    for name, rows in shop.tables().items():
        with (folder / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(rows)


if __name__ == "__main__":
    main()
