"""Scoring and training on Spark's DataFrames. It needs the extra ``spark``, and Java."""

from importlib.util import find_spec

from profiler.errors import ProfilerError

if not find_spec("pyspark"):
    raise ProfilerError('Spark needs PySpark: pip install ".[spark]"')

from profiler.spark.scoring import score
from profiler.spark.training import train

__all__ = ["score", "train"]
