"""A numba type for 16 lanes that move together.

A `Pack` is an LLVM vector; in float32 it compiles to one AVX-512 register, two AVX2 registers or
four NEON ones. The kernels' loops are too short for auto-vectorisation to pay, so they say it
outright. A pack has the precision of the array it came from, and a number beside it stands for that
number in every lane.

These functions exist only inside compiled code. numba's cache does not notice an edit here: touch
kernels.py afterwards.
"""

import operator
from collections.abc import Callable
from functools import partial
from math import prod
from typing import Any, Protocol

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike, NDArray

WIDTH = 16
_CACHE_LINE = 64
Packs = NDArray[np.floating[Any]]  # Contiguous, and the last axis is the lane.


class Pack(Protocol):
    def __add__(self, other: "Pack | float", /) -> "Pack": ...
    def __sub__(self, other: "Pack | float", /) -> "Pack": ...
    def __mul__(self, other: "Pack | float", /) -> "Pack": ...
    def __truediv__(self, other: "Pack | float", /) -> "Pack": ...
    def __radd__(self, other: float, /) -> "Pack": ...
    def __rsub__(self, other: float, /) -> "Pack": ...
    def __rmul__(self, other: float, /) -> "Pack": ...
    def __rtruediv__(self, other: float, /) -> "Pack": ...


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> Packs:
    """An empty array of packs that starts on a cache line, where a load costs half as much."""
    size = WIDTH * prod(shape) * np.dtype(dtype).itemsize
    spare = np.empty(size + _CACHE_LINE, np.uint8)
    start = -spare.ctypes.data % _CACHE_LINE
    return spare[start : start + size].view(dtype).reshape(*shape, WIDTH)


class _PackType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"Pack({dtype})")


@register_model(_PackType)
class _PackModel(models.PrimitiveModel):
    def __init__(self, manager: Any, pack: Any) -> None:
        lane = manager.lookup(pack.dtype).get_value_type()
        super().__init__(manager, pack, ir.VectorType(lane, WIDTH))


def _define(function: Any, takes: tuple[Any, ...], emit: Any, result: Any = None) -> Any:
    """Teach numba `function(*takes)` by the instructions that `emit` adds.

    `emit` gets arrays as pointers to packs and floats as packs. The result is a pack unless given.
    """

    def own_pack(given: Any) -> _PackType:
        return next(_PackType(kind.dtype) for kind in given if hasattr(kind, "dtype"))

    def infer(*given: Any) -> Any:
        return (result or own_pack(given)) if all(map(isinstance, given, takes)) else None

    typers = [lambda a: infer(a), lambda a, b: infer(a, b), lambda a, b, c: infer(a, b, c)]
    type_callable(function)(lambda _: typers[len(takes) - 1])

    @lower_builtin(function, *takes)
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pack, values = own_pack(signature.args), []
        vector = context.get_value_type(pack)
        for kind, value in zip(signature.args, args, strict=True):
            if isinstance(kind, types.Array):
                data = context.make_array(kind)(context, builder, value).data
                value = builder.bitcast(data, vector.as_pointer())
            elif isinstance(kind, types.Float):
                number = context.cast(builder, value, kind, pack.dtype)
                first = builder.insert_element(vector(None), number, ir.IntType(32)(0))
                value = _shuffle(builder, first, [0] * WIDTH)
            values.append(value)
        emitted = emit(builder, *values)
        return context.get_dummy_value() if result is types.none else emitted

    return function


def _compiled(*takes: Any, emit: Any, result: Any = None) -> Callable[[Any], Any]:
    return partial(_define, takes=takes, emit=emit, result=result)


def _shuffle(builder: Any, pack: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(pack, pack, ir.VectorType(ir.IntType(32), WIDTH)(order))


def _largest(builder: Any, pack: Any) -> Any:
    for shift in (8, 4, 2, 1):
        other = _shuffle(builder, pack, [lane ^ shift for lane in range(WIDTH)])
        pack = builder.select(builder.fcmp_ordered(">", pack, other), pack, other)
    return builder.fpext(builder.extract_element(pack, ir.IntType(32)(0)), ir.DoubleType())


def _all(comparison: str, builder: Any, pack: Any, limit: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered(comparison, pack, limit), ir.IntType(WIDTH))
    return builder.icmp_unsigned("==", bits, ir.IntType(WIDTH)(-1))


def _flush(builder: Any, pack: Any, limit: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", pack, limit), pack.type(None), pack)


def _sqrt(builder: Any, pack: Any) -> Any:
    name = f"llvm.sqrt.v{WIDTH}{pack.type.element.intrinsic_name}"
    function = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(pack.type, [pack.type]), name
    )
    return builder.call(function, [pack])


def _load(builder: Any, packs: Any, index: Any) -> Any:
    return builder.load(builder.gep(packs, [index]), align=4)


def _store(builder: Any, packs: Any, index: Any, pack: Any) -> None:
    builder.store(pack, builder.gep(packs, [index]), align=4)


_ARITHMETIC: Any = (
    (operator.add, ir.IRBuilder.fadd),
    (operator.sub, ir.IRBuilder.fsub),
    (operator.mul, ir.IRBuilder.fmul),
    (operator.truediv, ir.IRBuilder.fdiv),
)
for _operator, _instruction in _ARITHMETIC:
    for _takes in ((_PackType, _PackType), (_PackType, types.Float), (types.Float, _PackType)):
        # "contract" lets a * b + c become one instruction.
        _define(_operator, _takes, partial(_instruction, flags=("contract",)))


@_compiled(types.Array, types.Integer, emit=_load)
def load(packs: Packs, index: int) -> Pack:
    """Pack number `index`, unchecked."""
    ...


@_compiled(types.Array, types.Integer, _PackType, emit=_store, result=types.none)
def store(packs: Packs, index: int, pack: Pack) -> None: ...


@_compiled(types.Array, types.Float, emit=lambda builder, packs, number: number)
def splat(like: Packs, number: float) -> Pack:
    """The number in every lane, in the array's precision."""
    ...


@_compiled(_PackType, emit=_sqrt)
def sqrt(pack: Pack) -> Pack: ...


@_compiled(_PackType, emit=_largest, result=types.float64)
def largest(pack: Pack) -> float: ...


@_compiled(_PackType, types.Float, emit=partial(_all, "<"), result=types.boolean)
def all_below(pack: Pack, limit: float) -> bool: ...


@_compiled(_PackType, types.Float, emit=partial(_all, ">"), result=types.boolean)
def all_above(pack: Pack, limit: float) -> bool:
    """False if any lane is NaN."""
    ...


@_compiled(_PackType, types.Float, emit=_flush)
def flush(pack: Pack, limit: float) -> Pack:
    """Zero in the lanes that are below the limit."""
    ...
