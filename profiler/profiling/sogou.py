"""Sogou's codes: what they stand for, and their order in a submission."""

from typing import Any

from profiler.errors import ProfilerError, require_choice
from profiler.io.headings import SOGOU_TARGETS, key
from profiler.io.values import label_key
from profiler.model.model import Model

#: For codes from 1 up.
NAMES = {
    "en": {
        "age": ["18 or under", "19 to 23", "24 to 30", "31 to 40", "41 to 50", "51 or over"],
        "gender": ["male", "female"],
        "education": ["doctor", "master", "bachelor", "high school", "middle school", "primary"],
    },
    "zh": {
        "age": ["18岁以下", "19-23岁", "24-30岁", "31-40岁", "41-50岁", "51岁以上"],
        "gender": ["男", "女"],
        "education": ["博士", "硕士", "大学", "高中", "初中", "小学"],
    },
}


def class_names(model: Model, names: str | None) -> dict[str, list[Any]]:
    """Each target's classes; with ``names``, "en" or "zh", Sogou's codes are put in words."""
    classes = {target.name: target.classes for target in model.targets}
    if names is None:
        return classes
    require_choice("names", names, NAMES)
    named = {}
    for target, labels in classes.items():
        words = {
            label_key(str(n)): word for n, word in enumerate(NAMES[names].get(key(target), ()), 1)
        }
        codes = [label_key(str(label)) for label in labels]
        if codes and set(codes) <= words.keys():
            named[target] = [words[code] for code in codes]
    if not named:
        raise ProfilerError(
            "--names needs age, gender or education in Sogou's codes; the model has none of them"
        )
    return classes | named


def submission_targets(model: Model) -> list[str]:
    """The model's names for age, gender and education, in the order of Sogou's submission."""
    names = {key(target.name): target.name for target in model.targets}
    if lacking := [name for name in SOGOU_TARGETS if name not in names]:
        raise ProfilerError(
            f"--format sogou needs age, gender and education; the model lacks {', '.join(lacking)}"
        )
    return [names[name] for name in SOGOU_TARGETS]
