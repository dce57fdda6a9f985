from profiler.learn.kernels.products import column_sums, product

__all__ = ["column_sums", "product"]
