"""A Numba type for a short run of rows that the processor handles at once.

Numba vectorises loops, but passes every intermediate through memory. `Lanes` stay in registers.
LLVM maps them to whatever vector instructions the processor has, on x86 and on Arm alike.
"""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from latentia.engine.algebra import CACHE_LINE, LOWEST_EXPONENT, REGISTER_BYTES, TILE_BYTES
from latentia.engine.compute.compiling import inner
from latentia.engine.protocols import Floats

DOUBLES = TILE_BYTES // 8  # in a run
WIDEST_EXPONENT = 700.0

# By the size of a float: the bits of its fraction, its exponent's bias, and how many terms of the
# series for exp and log leave less than its rounding error.
_FORMATS = {32: (23, 127, 7, 5), 64: (52, 1023, 13, 11)}


# Its functions take the typing context first, which callers leave out.
intrinsic = cast("Callable[[Any], Any]", extending.intrinsic)


class Lanes(types.Type):
    def __init__(self, dtype: types.Float) -> None:
        self.dtype, self.count = dtype, TILE_BYTES * 8 // dtype.bitwidth
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def _arithmetic(emit: Callable[..., Any]) -> Any:
    """An operation on two `Lanes`, where no rule but fusing a product with a sum is relaxed."""

    @intrinsic
    def operation(_: Any, a: Any, b: Any) -> Any:
        return a(a, b), lambda context, builder, signature, values: emit(builder, *values)

    return lambda a, b: (lambda a, b: operation(a, b)) if isinstance(a, Lanes) else None


for _operator, _instruction in {
    operator.add: ir.IRBuilder.fadd,
    operator.sub: ir.IRBuilder.fsub,
    operator.mul: ir.IRBuilder.fmul,
    operator.iadd: ir.IRBuilder.fadd,
    operator.truediv: ir.IRBuilder.fdiv,
    operator.itruediv: ir.IRBuilder.fdiv,
}.items():
    overload(_operator)(
        _arithmetic(
            lambda builder, a, b, emit=_instruction: emit(builder, a, b, flags=["contract"])
        )
    )


@intrinsic
def filled(_: Any, value: Any) -> Any:
    """The same number in every lane."""
    lanes = Lanes(value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _repeated(builder, values[0], context.get_value_type(lanes))

    return lanes(value), emit


@intrinsic
def load(_: Any, array: Any, run: Any) -> Any:
    """Read the given run of a C-contiguous array, counting whole runs from its beginning."""
    lanes = Lanes(array.dtype)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place = _place(context, builder, array, *values, context.get_value_type(lanes))
        return builder.load(place, align=1)

    return lanes(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, run: Any, lanes: Any) -> Any:
    """The inverse of `load`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _place(context, builder, array, *values[:2], values[2].type), 1)

    return types.none(array, types.intp, lanes), emit


@intrinsic
def add_products(_: Any, array: Any, row: Any, a: Any, b: Any) -> Any:
    """Add a · b to a row of `REGISTER_BYTES`, whose sum thereby grows by the dot product."""
    width = REGISTER_BYTES * 8 // array.dtype.bitwidth

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        register = ir.VectorType(values[2].type.element, width)
        place = _place(context, builder, array, *values[:2], register)
        total = builder.load(place, align=1)
        for low in range(0, a.count, width):
            factors = [_picked(builder, factor, range(low, low + width)) for factor in values[2:]]
            total = _times_plus(builder, *factors, total)
        builder.store(total, place, align=1)

    return types.none(array, types.intp, a, b), emit


@intrinsic
def drain(_: Any, array: Any, row: Any) -> Any:
    """Return the sum of a row that `add_products` has filled, and leave zeros there."""
    width = REGISTER_BYTES * 8 // array.dtype.bitwidth

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        register = ir.VectorType(context.get_value_type(array.dtype), width)
        place = _place(context, builder, array, *values, register)
        total = builder.load(place, align=1)
        builder.store(register(None), place, align=1)
        return _folded(builder, total, builder.fadd)

    return array.dtype(array, types.intp), emit


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _folded(builder, values[0], builder.fadd)

    return lanes.dtype(lanes), emit


@intrinsic
def largest(_: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _folded(builder, values[0], partial(_larger, builder))

    return lanes.dtype(lanes), emit


@intrinsic
def maximum(_: Any, a: Any, b: Any) -> Any:
    return a(a, b), lambda context, builder, signature, values: _larger(builder, *values)


def _exp_from(lowest: float, lanes: Any) -> Any:
    """As 2ⁿ · exp(r) with a small r."""
    fraction, bias, terms, _ = _FORMATS[lanes.dtype.bitwidth]

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        number, whole = _constants(values[0].type, lanes)
        x = _larger(builder, number(lowest), values[0])
        # Adding this rounds to a whole number, and leaves n + bias in the lowest bits.
        shift = number(1.5 * 2**fraction + bias)
        shifted = _times_plus(builder, x, number(1 / math.log(2)), shift)
        rest = _times_plus(builder, builder.fsub(shifted, shift), number(-math.log(2)), x)
        power = builder.shl(builder.bitcast(shifted, whole(0).type), whole(fraction))
        series = _series(builder, rest, [number(1 / math.factorial(i)) for i in range(terms)])
        return builder.fmul(series, builder.bitcast(power, x.type))

    return lanes(lanes), emit


@intrinsic
def log(_: Any, lanes: Any) -> Any:
    """Of positive numbers, as n log 2 + log m with m between √½ and √2."""
    fraction, bias, _, terms = _FORMATS[lanes.dtype.bitwidth]

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        x = values[0]
        number, whole = _constants(x.type, lanes)
        bits = builder.bitcast(builder.fmul(x, number(math.sqrt(2))), whole(0).type)
        n = builder.sub(builder.lshr(bits, whole(fraction)), whole(bias))
        inverse = builder.shl(builder.sub(whole(bias), n), whole(fraction))
        m = builder.fmul(x, builder.bitcast(inverse, x.type))
        s = builder.fdiv(builder.fsub(m, number(1)), builder.fadd(m, number(1)))
        odd = _series(builder, builder.fmul(s, s), [number(2 / (2 * i + 1)) for i in range(terms)])
        n = builder.sitofp(builder.trunc(n, ir.VectorType(ir.IntType(32), lanes.count)), x.type)
        return _times_plus(builder, n, number(math.log(2)), builder.fmul(s, odd))

    return lanes(lanes), emit


@intrinsic
def exp(_: Any, lanes: Any) -> Any:
    """Of numbers up to zero. It stops at `LOWEST_EXPONENT`."""
    return _exp_from(LOWEST_EXPONENT, lanes)


@intrinsic
def _exp(_: Any, lanes: Any) -> Any:
    return _exp_from(-WIDEST_EXPONENT, lanes)


@inner
def exp_of(values: Floats) -> Floats:
    """Of a whole C-contiguous array of float64, with exponents held within `WIDEST_EXPONENT`."""
    runs, zero, lowest = _in_runs(values), filled(0.0), filled(-WIDEST_EXPONENT)
    for run in range(len(runs) // DOUBLES):
        store(runs, run, _exp(zero - maximum(lowest, zero - load(runs, run))))
    return runs[: values.size].reshape(values.shape)


@inner
def log_of(values: Floats) -> Floats:
    """The inverse of `exp_of`."""
    runs = _in_runs(values)
    for run in range(len(runs) // DOUBLES):
        store(runs, run, log(load(runs, run)))
    return runs[: values.size].reshape(values.shape)


@inner
def aligned(size: int, dtype: Any) -> Floats:
    """Zeros that begin on a cache line, since a read that straddles two costs double."""
    room = np.zeros(size + CACHE_LINE, dtype)
    return room[-np.intp(room.ctypes.data) % CACHE_LINE // room.itemsize :][:size]


@inner
def _in_runs(values: Floats) -> Floats:
    runs, flat = np.empty(-(-values.size // DOUBLES) * DOUBLES), values.reshape(values.size)
    for i in range(len(flat)):
        runs[i] = flat[i]
    for i in range(len(flat), len(runs)):
        runs[i] = 1
    return runs


def _constants(vector: Any, lanes: Lanes) -> tuple[Callable[[float], Any], Callable[[int], Any]]:
    integers = ir.VectorType(ir.IntType(lanes.dtype.bitwidth), lanes.count)
    return lambda x: vector([float(x)] * lanes.count), lambda i: integers([i] * lanes.count)


def _place(context: Any, builder: Any, kind: Any, array: Any, index: Any, vector: Any) -> Any:
    data = cgutils.create_struct_proxy(kind)(context, builder, value=array).data
    first = builder.gep(data, [builder.mul(index, index.type(vector.count))])
    return builder.bitcast(first, vector.as_pointer())


def _picked(builder: Any, vector: Any, lanes: Any) -> Any:
    order = ir.VectorType(ir.IntType(32), len(lanes))(list(lanes))
    return builder.shuffle_vector(vector, vector, order)


def _repeated(builder: Any, value: Any, vector: Any) -> Any:
    first = builder.insert_element(ir.Constant(vector, ir.Undefined), value, ir.IntType(32)(0))
    return _picked(builder, first, [0] * vector.count)


def _folded(builder: Any, vector: Any, join: Callable[[Any, Any], Any]) -> Any:
    while half := vector.type.count // 2:
        vector = join(*(_picked(builder, vector, range(low, low + half)) for low in (0, half)))
    return builder.extract_element(vector, ir.IntType(32)(0))


def _larger(builder: Any, a: Any, b: Any) -> Any:
    """A NaN in ``b`` comes through, so that a collapsed start shows in its log-likelihood."""
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _times_plus(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return builder.fadd(builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])


def _series(builder: Any, x: Any, coefficients: list[Any]) -> Any:
    total = coefficients[-1]
    for coefficient in reversed(coefficients[:-1]):
        total = _times_plus(builder, total, x, coefficient)
    return total
