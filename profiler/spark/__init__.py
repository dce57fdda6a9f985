"""Scoring and training on Spark's DataFrames. It needs the extra ``spark``, and Java."""

from profiler.extras import needing

with needing("pyspark", purpose="Spark"):
    import pyspark  # noqa: F401

from profiler.spark.scoring import score
from profiler.spark.training import train

__all__ = ["score", "train"]
