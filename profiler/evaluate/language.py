"""The two languages of a report."""

from typing import Any

# The names of figures and of table columns. Sentences carry their translation where they are used.
CHINESE = {
    "95% interval": "95% 区间",
    "accuracy": "准确率",
    "balanced_accuracy": "平衡准确率",
    "baseline": "基线",
    "calibration_error": "校准误差",
    "characters": "字符数",
    "events": "行为数",
    "class": "类别",
    "classes": "各类别",
    "confidence": "置信度",
    "coverage": "覆盖率",
    "day": "日期",
    "days": "逐日结果",
    "drifted": "是否漂移",
    "figures": "各项指标",
    "gap": "差距",
    "group": "分组",
    "hits": "命中数",
    "macro_f1": "宏平均 F1",
    "mae": "平均绝对误差",
    "measure": "指标",
    "member": "成员模型",
    "metric": "指标",
    "micro_f1": "微平均 F1",
    "mse": "均方误差",
    "now": "当前",
    "precision": "精确率",
    "predicted": "预测数",
    "purchases": "购买数",
    "recall": "召回率",
    "recipe": "方案",
    "repeats": "重复次数",
    "rmse": "均方根误差",
    "rows": "样本数",
    "score": "得分",
    "share": "占比",
    "tagged": "标签占比",
    "target": "目标",
    "training": "训练集",
    "unknown_items": "未知物品占比",
    "unknown_words": "生词率",
    "unseen": "训练时未见过的标签",
    "users": "用户数",
    "weight": "权重",
    "words": "词",
}
ENGLISH = {
    "f1": "F1",
    "macro_f1": "macro-F1",
    "mae": "MAE",
    "micro_f1": "micro-F1",
    "mse": "MSE",
    "rmse": "RMSE",
    "unseen": "labels not seen in training",
}


def say(lang: str, english: str, chinese: str, **values: Any) -> str:
    """One of two wordings, with ``values`` put in its ``{places}``."""
    return (chinese if lang == "zh" else english).format(**values)


def term(lang: str, name: str) -> str:
    """The name of a figure or a column, for a reader. One with no translation stays in English."""
    english = ENGLISH.get(name, name.replace("_", " "))
    return CHINESE.get(name, english) if lang == "zh" else english
