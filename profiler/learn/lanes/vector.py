"""Sixteen floats handled as one value inside numba code.

A row of sixteen weights fills one cache line, so sixteen linear models cost about as much to train
as one. numba does not vectorise so short a loop by itself.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from profiler.form import Array

LANES = 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_lanes = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)  # type: ignore[no-untyped-call]


# Its functions are called without their first parameter, which a type checker cannot follow.
_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def zeros(rows: int) -> Array:
    """A rows x `LANES` matrix whose rows do not straddle cache lines."""
    spare = np.zeros((rows + 1) * LANES, np.float32)
    start = -spare.ctypes.data // spare.itemsize % LANES
    return spare[start : start + rows * LANES].reshape(rows, LANES)


def _row(context: Any, builder: Any, matrix_type: Any, matrix: Any, row: Any) -> Any:
    data = context.make_array(matrix_type)(context, builder, matrix).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [row])


@_intrinsic
def load(typing_context: Any, matrix: Any, row: Any) -> Any:
    """``matrix[row]``, of a C-ordered float32 matrix with `LANES` columns."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_row(context, builder, matrix, *arguments), align=4)

    return _lanes(matrix, types.intp), build


@_intrinsic
def load_from(typing_context: Any, vector: Any, first: Any) -> Any:
    """``vector[first : first + LANES]``, of a contiguous float32 vector."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(vector)(context, builder, arguments[0]).data
        start = builder.bitcast(builder.gep(data, [arguments[1]]), _VECTOR.as_pointer())
        return builder.load(start, align=4)

    return _lanes(vector, types.intp), build


@_intrinsic
def store(typing_context: Any, matrix: Any, row: Any, value: Any) -> Any:
    """``matrix[row] = value``."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _row(context, builder, matrix, *arguments[:2]), align=4)

    return types.void(matrix, types.intp, _lanes), build


@_intrinsic
def times(typing_context: Any, left: Any, right: Any) -> Any:
    """``left * right``, lane by lane."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fmul(*arguments)

    return _lanes(_lanes, _lanes), build


@_intrinsic
def add_scaled(typing_context: Any, total: Any, value: Any, scale: Any) -> Any:
    """``total + value * scale``, where ``scale`` is one float32."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), arguments[2], ir.IntType(32)(0))
        spread = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))
        return builder.fadd(arguments[0], builder.fmul(arguments[1], spread))

    return _lanes(_lanes, _lanes, types.float32), build
