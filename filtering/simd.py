"""numba types for 16 lanes that move together.

A `Pack` is an LLVM vector; in float32 it compiles to one AVX-512 register, two AVX2 registers or
four NEON ones. The kernels' loops are too short for auto-vectorisation to pay, so they say it
outright. A number beside a pack stands for that number in every lane, and of two precisions the
higher wins. A `Row` is a bare pointer to packs: arrays are slow to compile and to pass on.

These functions exist only inside compiled code. numba's cache does not notice an edit here: delete
__pycache__ afterwards.
"""

import math
import operator
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import Any, Protocol

import numpy as np
from llvmlite import ir
from numba import njit
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike, NDArray

WIDTH = 16
LOG_ZERO = -1e30  # Finite, so that differences of logs are never NaN.
_CACHE_LINE = 64
Packs = NDArray[np.floating[Any]]  # Contiguous, and the last axis is the lane.

# No reference counts and no checks; and inner functions need no entry from Python.
_OPTIONS: dict[str, Any] = {
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "no_rewrites": True,
}
_INNER: dict[str, Any] = {"no_cpython_wrapper": True}
kernel = njit(cache=True, nogil=True, **_OPTIONS)
inner = njit(**_OPTIONS, **_INNER)


class Pack(Protocol):
    def __add__(self, other: "Pack | float", /) -> "Pack": ...
    def __sub__(self, other: "Pack | float", /) -> "Pack": ...
    def __mul__(self, other: "Pack | float", /) -> "Pack": ...
    def __truediv__(self, other: "Pack | float", /) -> "Pack": ...
    def __radd__(self, other: float, /) -> "Pack": ...
    def __rsub__(self, other: float, /) -> "Pack": ...
    def __rmul__(self, other: float, /) -> "Pack": ...
    def __rtruediv__(self, other: float, /) -> "Pack": ...


class Row(Protocol):
    """Indexes are unchecked, and a negative one counts back from the row's start."""

    def __getitem__(self, index: int, /) -> Pack: ...
    def __setitem__(self, index: int, pack: Pack | float, /) -> None: ...
    def __add__(self, packs: int, /) -> "Row": ...


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """An array of packs that starts on a cache line, where a load costs half as much."""
    size = WIDTH * math.prod(shape) * np.dtype(dtype).itemsize
    spare = np.empty(size + _CACHE_LINE, np.uint8)
    start = -spare.__array_interface__["data"][0] % _CACHE_LINE
    return np.ndarray((*shape, WIDTH), dtype, spare, start)


class _OfLanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"{type(self).__name__}({dtype})")


class _PackType(_OfLanes): ...


class _RowType(_OfLanes): ...


@register_model(_PackType)
@register_model(_RowType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        vector = ir.VectorType(manager.lookup(kind.dtype).get_value_type(), WIDTH)
        super().__init__(manager, kind, vector.as_pointer() if type(kind) is _RowType else vector)


_LANES = _PackType, types.Float


def _define(function: Any, takes: tuple[Any, ...], emit: Any, result: Any = _PackType) -> Any:
    """Teach numba `function(*takes)` by the instructions that `emit` adds.

    `emit` gets arrays as rows, and floats as packs. Its precision is that of the row, if any.
    """

    def precision(given: Any) -> Any:
        rows = [kind.dtype for kind in given if isinstance(kind, _RowType | types.Array)]
        return max(rows or [kind.dtype for kind in given if hasattr(kind, "dtype")], default=None)

    def infer(*given: Any) -> Any:
        if not all(map(isinstance, given, takes)) or (dtype := precision(given)) is None:
            return None
        return result(dtype) if isinstance(result, type) else result

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        dtype, values = precision(signature.args), []
        vector = context.get_value_type(_PackType(dtype))
        for kind, value in zip(signature.args, args, strict=True):
            if isinstance(kind, types.Array):
                data = context.make_array(kind)(context, builder, value).data
                value = builder.bitcast(data, vector.as_pointer())
            elif isinstance(kind, types.Float):
                number = context.cast(builder, value, kind, dtype)
                first = builder.insert_element(vector(None), number, ir.IntType(32)(0))
                value = _shuffle(builder, first, [0] * WIDTH)
            elif isinstance(kind, _PackType) and kind.dtype != dtype:
                value = (builder.fpext if kind.dtype < dtype else builder.fptrunc)(value, vector)
            values.append(value)
        emitted = emit(builder, *values)
        return context.get_dummy_value() if result is types.none else emitted

    typers = {
        1: lambda a: infer(a),
        2: lambda a, b: infer(a, b),
        3: lambda a, b, c: infer(a, b, c),
        4: lambda a, b, c, d: infer(a, b, c, d),
    }
    type_callable(function)(lambda _: typers[len(takes)])
    for kinds in product(*(each if isinstance(each, tuple) else (each,) for each in takes)):
        if set(kinds) != {types.Float}:
            lower_builtin(function, *kinds)(lower)
    return function


def _compiled(*takes: Any, emit: Any, result: Any = _PackType) -> Callable[[Any], Any]:
    return partial(_define, takes=takes, emit=emit, result=result)


def _shuffle(builder: Any, pack: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(pack, pack, ir.VectorType(ir.IntType(32), WIDTH)(order))


def _where(builder: Any, pack: Any, limit: Any, above: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", pack, limit), above, otherwise)


def _larger(builder: Any, one: Any, other: Any) -> Any:
    return _where(builder, one, other, one, other)


def _largest(builder: Any, pack: Any) -> Any:
    for shift in (8, 4, 2, 1):
        other = _shuffle(builder, pack, [lane ^ shift for lane in range(WIDTH)])
        pack = _larger(builder, pack, other)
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


def _format(pack: Any) -> tuple[Any, int, int]:
    """The type of a pack's bits, its mantissa's length and its exponent's bias."""
    is_single = isinstance(pack.type.element, ir.FloatType)
    bits, mantissa, bias = (32, 23, 127) if is_single else (64, 52, 1023)
    return ir.VectorType(ir.IntType(bits), WIDTH), mantissa, bias


def _polynomial(builder: Any, x: Any, coefficients: Sequence[float]) -> Any:
    total = x.type(coefficients[-1])
    for coefficient in coefficients[-2::-1]:
        total = _add(builder, _multiply(builder, total, x), x.type(coefficient))
    return total


def _exp(builder: Any, x: Any) -> Any:
    """2^n exp(r), where n is whole and r is within half of ln 2."""
    (bits, mantissa, bias), number = _format(x), x.type
    x = _larger(builder, x, number(-0.69 * bias))
    # Adding this rounds to a whole number, and leaves it, with the bias, in the lowest bits.
    rounder = number(1.5 * 2.0**mantissa + bias)
    shifted = _add(builder, _multiply(builder, x, number(1 / math.log(2))), rounder)
    rest = _add(builder, _multiply(builder, builder.fsub(rounder, shifted), number(math.log(2))), x)
    power = builder.bitcast(builder.shl(builder.bitcast(shifted, bits), bits(mantissa)), number)
    series = _polynomial(builder, rest, [1 / math.factorial(n) for n in range(9)])
    return builder.fmul(power, series)


def _log(builder: Any, x: Any) -> Any:
    """n ln 2 + 2 atanh((m - 1) / (m + 1)), where x = 2^n m and m is within a factor √2 of 1."""
    (bits, mantissa, _), number = _format(x), x.type
    whole, lowest = builder.bitcast(x, bits), builder.bitcast(number(math.sqrt(0.5)), bits)
    n = builder.ashr(builder.sub(whole, lowest), bits(mantissa))
    m = builder.bitcast(builder.sub(whole, builder.shl(n, bits(mantissa))), number)
    z = builder.fdiv(builder.fsub(m, number(1.0)), builder.fadd(m, number(1.0)))
    series = _polynomial(builder, builder.fmul(z, z), [2 / k for k in range(1, 14, 2)])
    doublings = _multiply(builder, builder.sitofp(n, number), number(math.log(2)))
    found = _add(builder, doublings, builder.fmul(z, series))
    return builder.select(builder.fcmp_ordered("<=", x, number(None)), number(LOG_ZERO), found)


def _shift(builder: Any, row: Any, packs: Any) -> Any:
    return builder.gep(row, [packs])


def _load(builder: Any, row: Any, index: Any) -> Any:
    return builder.load(_shift(builder, row, index), align=4)


def _store(builder: Any, row: Any, index: Any, pack: Any) -> None:
    builder.store(pack, _shift(builder, row, index), align=4)


# "contract" lets a * b + c become one instruction.
_add, _subtract, _multiply, _divide = (
    partial(getattr(ir.IRBuilder, name), flags=("contract",))
    for name in ("fadd", "fsub", "fmul", "fdiv")
)
_define(operator.add, (_LANES, _LANES), _add)
_define(operator.sub, (_LANES, _LANES), _subtract)
_define(operator.mul, (_LANES, _LANES), _multiply)
_define(operator.truediv, (_LANES, _LANES), _divide)
_define(operator.add, (_RowType, types.Integer), _shift, _RowType)
_define(operator.getitem, (_RowType, types.Integer), _load)
_define(operator.setitem, (_RowType, types.Integer, _LANES), _store, types.none)


@_compiled(types.Array, emit=lambda builder, packs: packs, result=_RowType)
def row(packs: Packs) -> Row:
    """All of a contiguous array's packs."""
    ...


@_compiled(_RowType, types.Float, emit=lambda builder, like, number: number)
def splat(like: Row, number: float) -> Pack:
    """The number in every lane, in the row's precision."""
    ...


@_compiled(_PackType, emit=_sqrt)
def sqrt(pack: Pack) -> Pack: ...


@_compiled(_PackType, emit=_exp)
def exp(pack: Pack) -> Pack:
    """To nine digits in float64. It stops just above the smallest normal number."""
    ...


@_compiled(_PackType, emit=_log)
def log(pack: Pack) -> Pack:
    """Of normal numbers; LOG_ZERO from zero down."""
    ...


@_compiled(_PackType, _LANES, emit=_larger)
def larger(one: Pack, other: Pack | float) -> Pack: ...


@_compiled(_PackType, _LANES, _LANES, _LANES, emit=_where)
def where_above(
    pack: Pack, limit: Pack | float, above: Pack | float, otherwise: Pack | float
) -> Pack: ...


@_compiled(_PackType, emit=_largest, result=types.float64)
def largest(pack: Pack) -> float: ...


@_compiled(_PackType, _LANES, emit=partial(_all, "<"), result=types.boolean)
def all_below(pack: Pack, limit: Pack | float) -> bool: ...


@_compiled(_PackType, _LANES, emit=partial(_all, ">"), result=types.boolean)
def all_above(pack: Pack, limit: Pack | float) -> bool:
    """False if any lane is NaN."""
    ...


@_compiled(_PackType, types.Float, emit=_flush)
def flush(pack: Pack, limit: float) -> Pack:
    """Zero in the lanes that are below the limit."""
    ...
