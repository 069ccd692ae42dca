"""Primitives that Numba lacks, written in LLVM IR. Each has a plain Python equivalent, for NUMBA_DISABLE_JIT=1."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, type_callable
from numba.np.arrayobj import populate_array

MAX_LOCAL_ELEMENTS = 8


def reshape_prefix(array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Return a view of the first elements of a contiguous array in `shape`. Compiled code checks no bounds."""
    return array.ravel()[: math.prod(shape)].reshape(shape)


@type_callable(reshape_prefix)
def _type_view(context: Any) -> Any:
    return lambda array, shape: array.copy(ndim=len(shape), layout="C")


@lower_builtin(reshape_prefix, types.Array, types.BaseTuple)
def _build_view(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Build the view in LLVM IR: without reference counts, Numba lets no compiled function return one."""
    source = context.make_array(signature.args[0])(context, builder, arguments[0])
    return _build_array(context, builder, signature.return_type, source.data, arguments[1])


def make_local_array(shape: tuple[int, ...]) -> np.ndarray:
    """Return at most `MAX_LOCAL_ELEMENTS` uninitialised floats on the stack, valid until the caller returns."""
    return np.empty(shape)


@type_callable(make_local_array)
def _type_local_array(context: Any) -> Any:
    return lambda shape: types.Array(types.float64, len(shape), "C")


@lower_builtin(make_local_array, types.BaseTuple)
def _build_local_array(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = cgutils.alloca_once(builder, ir.DoubleType(), size=MAX_LOCAL_ELEMENTS)
    return _build_array(context, builder, signature.return_type, data, arguments[0])


def _build_array(context: Any, builder: Any, array_type: Any, data: Any, shape_tuple: Any) -> Any:
    """Build a C-contiguous array over the pointer `data`, which it does not own."""
    shape = cgutils.unpack_tuple(builder, shape_tuple)
    strides = [context.get_constant(types.intp, array_type.dtype.bitwidth // 8)]
    for length in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], length))
    result = context.make_array(array_type)(context, builder)
    populate_array(result, data, shape, strides, itemsize=strides[-1], meminfo=None)
    return result._getvalue()


def prefetch_element(array: np.ndarray, index: int) -> None:
    """Hint that `array[index]` will be read soon. `index` may be out of bounds. Plain Python ignores the hint."""


@type_callable(prefetch_element)
def _type_prefetch(context: Any) -> Any:
    return lambda array, index: types.none


@lower_builtin(prefetch_element, types.Array, types.Integer)
def _emit_prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
    options = [cgutils.int32_t(value) for value in (0, 3, 1)]  # for reading, into every cache level, as data
    function_type = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
    builder.call(cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0"), [address, *options])
    return context.get_dummy_value()
