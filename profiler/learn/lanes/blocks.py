from profiler.learn.learners.sparse import Block, in_blocks

__all__ = ["Block", "in_blocks"]
