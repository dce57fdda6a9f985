"""SIMD vectors of sixteen float32 lanes for numba code, written as LLVM intrinsics.

Each lane holds one linear model. A feature's sixteen weights fill one cache line, so sixteen models
cost little more to train than one. Plain numba loops over the lanes give the same numbers, but
take two to three times as long.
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


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Float32x16")


_vector = _VectorType()


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)  # type: ignore[no-untyped-call]


# Callers omit an intrinsic's first parameter, so its signature is hidden from the type checker.
_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def zeros(rows: int) -> Array:
    """A rows x `LANES` matrix whose rows do not straddle cache lines."""
    buffer = np.zeros((rows + 1) * LANES, np.float32)
    start = -buffer.ctypes.data // buffer.itemsize % LANES
    return buffer[start : start + rows * LANES].reshape(rows, LANES)


def _row_pointer(context: Any, builder: Any, matrix_type: Any, matrix: Any, row: Any) -> Any:
    data = context.make_array(matrix_type)(context, builder, matrix).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [row])


@_intrinsic
def load(typing_context: Any, matrix: Any, row: Any) -> Any:
    """``matrix[row]``, of a C-ordered float32 matrix with `LANES` columns."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_row_pointer(context, builder, matrix, *arguments), align=4)

    return _vector(matrix, types.intp), build


@_intrinsic
def load_from(typing_context: Any, array: Any, first: Any) -> Any:
    """``array[first : first + LANES]``, of a flat, contiguous float32 array."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        start = builder.bitcast(builder.gep(data, [arguments[1]]), _VECTOR.as_pointer())
        return builder.load(start, align=4)

    return _vector(array, types.intp), build


@_intrinsic
def store(typing_context: Any, matrix: Any, row: Any, value: Any) -> Any:
    """``matrix[row] = value``."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _row_pointer(context, builder, matrix, *arguments[:2]), align=4)

    return types.void(matrix, types.intp, _vector), build


@_intrinsic
def multiply(typing_context: Any, left: Any, right: Any) -> Any:
    """``left * right``, lane by lane."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fmul(*arguments)

    return _vector(_vector, _vector), build


@_intrinsic
def add_scaled(typing_context: Any, total: Any, value: Any, scale: Any) -> Any:
    """``total + value * scale``, where ``scale`` is one float32."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), arguments[2], ir.IntType(32)(0))
        broadcast = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))
        return builder.fadd(arguments[0], builder.fmul(arguments[1], broadcast))

    return _vector(_vector, _vector, types.float32), build
