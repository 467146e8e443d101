"""A numba type for 16 float32 lanes that move together.

A `Pack` is an LLVM vector, which compiles to one AVX-512 register, two AVX2 registers or four
NEON ones. The kernels' loops are too short for auto-vectorisation to pay, so they say it outright.
These functions exist only inside compiled code. numba's cache does not notice an edit here: touch
kernels.py afterwards.
"""

import operator
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

WIDTH = 16
Singles = NDArray[np.float32]


class Pack(Protocol):
    def __add__(self, other: "Pack", /) -> "Pack": ...
    def __sub__(self, other: "Pack", /) -> "Pack": ...
    def __mul__(self, other: "Pack", /) -> "Pack": ...
    def __truediv__(self, other: "Pack", /) -> "Pack": ...


def aligned(*shape: int) -> Singles:
    """An empty array of packs that starts on a cache line, where a load costs half as much."""
    size = WIDTH * int(np.prod(shape))
    spare = np.empty(size + WIDTH, np.float32)
    start = -spare.ctypes.data % (4 * WIDTH) // 4
    return spare[start : start + size].reshape(*shape, WIDTH)


class _PackType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Pack")


_PACK = _PackType()
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_INDICES = ir.VectorType(ir.IntType(32), WIDTH)


@register_model(_PackType)
class _PackModel(models.PrimitiveModel):
    def __init__(self, manager: Any, front_type: Any) -> None:
        super().__init__(manager, front_type, _VECTOR)


def _define(function: Any, result: Any, takes: tuple[Any, ...], emit: Callable[..., Any]) -> None:
    """Teach numba that `function(*takes)` gives `result`, by the instructions that `emit` adds."""

    def infer(*given: Any) -> Any:
        return result if all(map(isinstance, given, takes)) else None

    typers = [lambda a: infer(a), lambda a, b: infer(a, b), lambda a, b, c: infer(a, b, c)]
    type_callable(function)(lambda _: typers[len(takes) - 1])

    @lower_builtin(function, *takes)
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = []
        for kind, value in zip(signature.args, args, strict=True):
            if isinstance(kind, types.Array):
                data = context.make_array(kind)(context, builder, value).data
                value = builder.bitcast(data, _VECTOR.as_pointer())
            values.append(value)
        emitted = emit(builder, *values)
        return context.get_dummy_value() if result is types.none else emitted


def _compiled(result: Any, *takes: Any, emit: Callable[..., Any]) -> Callable[[Any], Any]:
    def register(stub: Any) -> Any:
        _define(stub, result, takes, emit)
        return stub

    return register


def _call(builder: Any, name: str, *packs: Any) -> Any:
    kind = ir.FunctionType(_VECTOR, [_VECTOR] * len(packs))
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f32")
    return builder.call(function, packs)


def _shuffle(builder: Any, pack: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(pack, pack, ir.Constant(_INDICES, order))


def _splat(builder: Any, number: Any) -> Any:
    single = builder.fptrunc(number, ir.FloatType())
    first = builder.insert_element(ir.Constant(_VECTOR, None), single, ir.IntType(32)(0))
    return _shuffle(builder, first, [0] * WIDTH)


def _largest(builder: Any, pack: Any) -> Any:
    for shift in (8, 4, 2, 1):
        other = _shuffle(builder, pack, [lane ^ shift for lane in range(WIDTH)])
        pack = builder.select(builder.fcmp_ordered(">", pack, other), pack, other)
    return builder.fpext(builder.extract_element(pack, ir.IntType(32)(0)), ir.DoubleType())


def _all_below(builder: Any, pack: Any, limit: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered("<", pack, limit), ir.IntType(WIDTH))
    return builder.icmp_unsigned("==", bits, ir.IntType(WIDTH)(-1))


def _flush(builder: Any, pack: Any, limit: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", pack, limit), ir.Constant(_VECTOR, None), pack)


_define(operator.add, _PACK, (_PackType, _PackType), ir.IRBuilder.fadd)
_define(operator.sub, _PACK, (_PackType, _PackType), ir.IRBuilder.fsub)
_define(operator.mul, _PACK, (_PackType, _PackType), ir.IRBuilder.fmul)
_define(operator.truediv, _PACK, (_PackType, _PackType), ir.IRBuilder.fdiv)


@_compiled(_PACK, types.Array, types.Integer, emit=lambda b, a, i: b.load(b.gep(a, [i]), align=4))
def load(packs: Singles, index: int) -> Pack:
    """Pack number `index` of a contiguous array, unchecked."""
    ...


@_compiled(
    types.none,
    types.Array,
    types.Integer,
    _PackType,
    emit=lambda b, a, i, pack: b.store(pack, b.gep(a, [i]), align=4),
)
def store(packs: Singles, index: int, pack: Pack) -> None: ...


@_compiled(_PACK, types.Float, emit=_splat)
def splat(number: float) -> Pack:
    """The same number in every lane."""
    ...


@_compiled(_PACK, _PackType, _PackType, _PackType, emit=lambda b, *p: _call(b, "fmuladd", *p))
def fma(a: Pack, b: Pack, c: Pack) -> Pack:
    """a * b + c"""
    ...


@_compiled(_PACK, _PackType, emit=lambda b, pack: _call(b, "fabs", pack))
def magnitude(pack: Pack) -> Pack: ...


@_compiled(types.float64, _PackType, emit=_largest)
def largest(pack: Pack) -> float: ...


@_compiled(types.boolean, _PackType, _PackType, emit=_all_below)
def all_below(pack: Pack, limit: Pack) -> bool:
    """False if any lane is NaN."""
    ...


@_compiled(_PACK, _PackType, _PackType, emit=_flush)
def flush(pack: Pack, limit: Pack) -> Pack:
    """Zero in the lanes that are below the limit."""
    ...
