"""numba kernels for sparse linear models, which work on sixteen models at once."""
