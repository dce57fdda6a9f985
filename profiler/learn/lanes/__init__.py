"""The former place of `profiler.learn.kernels`, until its importers have moved."""
