"""``train``, ``predict``, ``evaluate`` and ``cv`` for user profiling, which can also use Spark."""

from typing import Any

from profiler.cli.tasks import predict_command, task_group
from profiler.profiling.task import UserProfiling
from profiler.tasks.options import Option

SPARK = Option(
    "spark", "Score Parquet on Spark: local[4], spark://HOST:7077, yarn.", metavar="MASTER"
)
_task = UserProfiling()


def _predict_file(*paths: Any, spark: str | None, **given: Any) -> dict[str, Any]:
    if spark is None:
        return _task.predict_file(*paths, **given)
    from profiler.spark.command import predict_file

    return predict_file(spark, *paths, **given)


users = task_group(_task, predict_command(_task, _predict_file, [SPARK]))
train, predict, evaluate, cv = users.commands.values()
