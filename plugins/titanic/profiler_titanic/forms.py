"""What a passenger's row says of them, and what became of those they travelled with."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from profiler import Encoder

TITLES = {"mr": "mr", "mrs": "mrs", "mme": "mrs", "master": "master"}
TITLES |= dict.fromkeys(["miss", "mlle", "ms"], "miss")
CHILD_AGE, ADULT_AGE = 15, 18


@dataclass(frozen=True, eq=False)
class Described(Encoder, kind="titanic.described"):
    """Adds ``Title``, ``Role`` (woman, boy or man), ``Child``, ``Mother`` and ``Family``."""

    def transform(self, rows: Any) -> pd.DataFrame:
        title = rows["Name"].str.lower().str.extract(r",\s*([a-z]+)")[0].map(TITLES).fillna("other")
        female, child = rows["Sex"] == "female", rows["Age"] < CHILD_AGE
        # Boys were listed as Master, which holds where the age is only a guess.
        boy = ~female & ((title == "master") | (child & (title != "mr")))
        return rows.assign(
            Title=title.astype("category"),
            Role=pd.Categorical(np.select([female, boy], ["woman", "boy"], "man")),
            Child=child | boy,
            Mother=(title == "mrs") & (rows["Parch"] > 0) & (rows["Age"] >= ADULT_AGE),
            Family=rows["SibSp"] + rows["Parch"] + 1,
        )


@dataclass(frozen=True, eq=False)
class Fates(Encoder, kind="titanic.fates"):
    """Adds ``Fate``: for a woman or boy, from -1 if the group's others all died to 1 if all lived.

    It is 0 for a man, and where no other's fate is known. A passenger is left out of their own
    group by name, so this holds for those that were trained on too.
    """

    #: For each group, whether each of its women and boys survived, by name.
    groups: dict[str, dict[str, int]]

    def transform(self, rows: Any) -> pd.DataFrame:
        fates = []
        for group, own in zip(groups_of(rows), names_of(rows), strict=True):
            others = [lived for name, lived in self.groups.get(group, {}).items() if name != own]
            fates.append(2 * sum(others) / len(others) - 1 if others else 0.0)
        return rows.assign(Fate=np.array(fates, float))


def names_of(rows: pd.DataFrame) -> pd.Series:
    return rows["Name"].str.lower().str.replace(re.compile(r'[\s"]'), "", regex=True)


def groups_of(rows: pd.DataFrame) -> list[str]:
    """The group of each woman and boy who has a name and a ticket; empty for anyone else."""
    surnames = [name.partition(",")[0] for name in names_of(rows)]
    tickets = rows["Ticket"].str.lower().str.replace(re.compile(r"\.0$|[\s.]"), "", regex=True)
    columns = (rows[name] for name in ("Pclass", "Fare", "Embarked", "Role"))
    return [
        f"{surname} {level:g} {fare:.2f} {port.lower()} {ticket[:-1]}"
        if surname and ticket and role != "man"
        else ""
        for surname, ticket, level, fare, port, role in zip(
            surnames, tickets, *columns, strict=True
        )
    ]
