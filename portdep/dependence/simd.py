"""Short float64 vectors for numba kernels.

numba does not vectorise the updates of the distance-correlation tree from plain loops. These are
LLVM's own vector types, which compile to whatever registers the processor has. They support ``+``,
``-`` and ``*``. Arrays are addressed as flat C-ordered memory, and no bounds are checked.
"""

import math
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, overload, register_model

from portdep._core.arrays import Floats

_DOUBLE = ir.DoubleType()
_INDEX = ir.IntType(32)
_FUSE = ["contract", "nsz"]  # Allows fused multiply-add, but no reordering.
_DOUBLE_BYTES = 8
_ALL_BUT_SIGN = 2**63 - 1
_BITS_OF_ONE = int(np.float64(1).view(np.int64))
_CACHE_LINE_BYTES = 64
_PREFETCH_HINTS = [_INDEX(0), _INDEX(3), _INDEX(1)]  # For reading, into the nearest cache, as data.


def _width() -> int:
    """Eight where numba compiles for AVX-512. Else four: one AVX register, or two of NEON."""
    features = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
    return 8 if "+avx512f" in features.split(",") else 4


WIDTH = _width()  # numba's disk cache is keyed on the same features.


class Vector(types.Type):
    """The numba type of `width` doubles."""

    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Vector{width}")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(_DOUBLE, vector.width))


def aligned_zeros(*shape: int) -> Floats:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    memory = np.zeros(size + _CACHE_LINE_BYTES // _DOUBLE_BYTES)
    start = -memory.ctypes.data % _CACHE_LINE_BYTES // _DOUBLE_BYTES
    return memory[start : start + size].reshape(shape)


def _pointer(
    context: Any, builder: Any, array_type: Any, array: Any, index: Any, width: int
) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    first = builder.gep(data, [index])
    return builder.bitcast(first, ir.VectorType(_DOUBLE, width).as_pointer())


def _shuffle(builder: Any, vector: Any, lanes: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(_INDEX, len(lanes)), lanes)
    return builder.shuffle_vector(vector, vector, mask)


def _copies(builder: Any, value: Any, width: int) -> Any:
    alone = builder.insert_element(ir.VectorType(value.type, 1)(None), value, _INDEX(0))
    return _shuffle(builder, alone, [0] * width)


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, index: Any, width: Any) -> Any:
    """The `width` values that start at `index`."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        pointer = _pointer(context, builder, array, args[0], args[1], width.literal_value)
        return builder.load(pointer, align=_DOUBLE_BYTES)

    return Vector(width.literal_value)(array, types.intp, width), emit


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write a vector at `index`."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        pointer = _pointer(context, builder, array, args[0], args[1], vector.width)
        builder.store(args[2], pointer, align=_DOUBLE_BYTES)

    return types.void(array, types.intp, vector), emit


@intrinsic(prefer_literal=True)
def repeat(_: Any, number: Any, width: Any) -> Any:
    """A number in each of `width` lanes."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return _copies(builder, args[0], width.literal_value)

    return Vector(width.literal_value)(types.float64, width), emit


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Ask for an element to be brought into the cache."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        pointer = _pointer(context, builder, array, args[0], args[1], 1)
        address = builder.bitcast(pointer, cgutils.voidptr_t)
        signature = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INDEX, _INDEX, _INDEX])
        function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
        builder.call(function, [address, *_PREFETCH_HINTS])

    return types.void(array, types.intp), emit


@intrinsic
def transpose(_: Any, vector: Any) -> Any:
    """Transpose a vector that holds a square matrix."""
    side = round(vector.width**0.5)
    lanes = [column * side + row for row in range(side) for column in range(side)]
    return vector(vector), lambda context, builder, _, args: _shuffle(builder, args[0], lanes)


@intrinsic
def swap_pairs(_: Any, vector: Any) -> Any:
    """Turn (a, b, c, d) into (b, a, d, c)."""
    lanes = [lane ^ 1 for lane in range(vector.width)]
    return vector(vector), lambda context, builder, _, args: _shuffle(builder, args[0], lanes)


@intrinsic
def add_up(_: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        lanes = [builder.extract_element(args[0], _INDEX(lane)) for lane in range(vector.width)]
        return reduce(builder.fadd, lanes)

    return types.float64(vector), emit


@intrinsic
def keep(_: Any, vector: Any, bits: Any) -> Any:
    """The lanes whose bit is set, from the lowest bit upward, and zeros in the others."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        lowest = builder.trunc(args[1], ir.IntType(vector.width))
        flags = builder.bitcast(lowest, ir.VectorType(ir.IntType(1), vector.width))
        return builder.select(flags, args[0], ir.Constant(args[0].type, None))

    return vector(vector, types.int64), emit


@intrinsic
def ones_and_sizes(_: Any, number: Any) -> Any:
    """(1, |x|, 1, |x|, …) in `WIDTH` lanes. By bits it takes fewer steps than by shuffles."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        words = ir.VectorType(ir.IntType(64), WIDTH)
        copies = builder.bitcast(_copies(builder, args[0], WIDTH), words)
        sizes = builder.and_(copies, words([0, _ALL_BUT_SIGN] * (WIDTH // 2)))
        both = builder.or_(sizes, words([_BITS_OF_ONE, 0] * (WIDTH // 2)))
        return builder.bitcast(both, ir.VectorType(_DOUBLE, WIDTH))

    return Vector(WIDTH)(types.float64), emit


def _lanewise(emit: Callable[[Any, Any, Any], Any]) -> Any:
    def typed(_: Any, a: Any, b: Any) -> Any:
        return a(a, b), lambda context, builder, _, args: emit(builder, *args)

    return intrinsic(typed)


minimum = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))


def _define(instruction: str, *operators: Any) -> None:
    """Make Python's operators on two vectors compile to an LLVM instruction."""
    apply = _lanewise(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=_FUSE))

    def implementation(a: Any, b: Any) -> Any:
        return apply(a, b)

    def for_vectors(a: Any, b: Any) -> Any:
        return implementation if isinstance(a, Vector) else None

    for symbol in operators:
        overload(symbol)(for_vectors)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub, operator.isub)
_define("fmul", operator.mul)


@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    """The number of ones in a 64-bit word."""
    return types.int64(types.uint64), lambda context, builder, _, args: builder.ctpop(args[0])
