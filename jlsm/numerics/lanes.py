"""Sixteen numbers at a time, for numba.

numba's own vectoriser gives up on short rows and on loops over a number of factors that is not
known when compiling. This file adds a vector type with ordinary operators, which LLVM maps to
whatever registers the processor has. A plain number beside a vector takes the vector's precision.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from jlsm.numerics.compiling import CHECKS_BOUNDS
from jlsm.numerics.pointers import locate

LANES = 16
Lanes = Any


class VectorType(types.Type):
    def __init__(self, dtype: types.Type) -> None:
        self.element = dtype
        super().__init__(f"lanes({dtype})")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: VectorType) -> None:
        element = manager.lookup(vector.element).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, LANES))


_MASK = VectorType(types.boolean)


def padded(count: Any) -> Any:
    """The next multiple of the number of lanes."""
    return -(-count // LANES) * LANES


def _spread(context: Any, builder: Any, value: Any, given: Any, vector: VectorType) -> Any:
    if isinstance(given, VectorType):
        return value
    empty = context.get_value_type(vector)(ir.Undefined)
    number = context.cast(builder, value, given, vector.element)
    first = builder.insert_element(empty, number, cgutils.int32_t(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(cgutils.int32_t, LANES)(None))


def _llvm(builder: Any, name: str, result: Any, *arguments: Any, **flags: Any) -> Any:
    suffix = "f32" if isinstance(arguments[-1].type.element, ir.FloatType) else "f64"
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    name = f"llvm.{name}.v{LANES}{suffix}"
    function = cgutils.get_or_insert_function(builder.module, signature, name)
    return builder.call(function, arguments, **flags)


def _define(operation: Any, emit: Callable[..., Any], result: VectorType | None = None) -> None:
    @type_callable(operation)
    def infer(context: Any) -> Any:
        def typer(left: Any, right: Any) -> Any:
            vectors = {side for side in (left, right) if isinstance(side, VectorType)}
            return result or vectors.pop() if len(vectors) == 1 else None

        return typer

    @lower_builtin(operation, VectorType, VectorType)
    @lower_builtin(operation, VectorType, types.Number)
    @lower_builtin(operation, types.Number, VectorType)
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = next(side for side in signature.args if isinstance(side, VectorType))
        sides = zip(values, signature.args, strict=True)
        return emit(builder, *(_spread(context, builder, *side, vector) for side in sides))


def _arithmetic(name: str) -> Callable[..., Any]:
    return lambda builder, left, right: getattr(builder, name)(left, right, flags=["contract"])


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, left, right: builder.fcmp_ordered(sign, left, right)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(getattr(operator, _name), _arithmetic(_instruction))
    _define(getattr(operator, "i" + _name), _arithmetic(_instruction))
for _name, _sign in {"lt": "<", "gt": ">", "eq": "=="}.items():
    _define(getattr(operator, _name), _comparison(_sign), _MASK)
_define(operator.and_, lambda builder, left, right: builder.and_(left, right))
_define(operator.or_, lambda builder, left, right: builder.or_(left, right))


def _address(context: Any, builder: Any, source: Any, given: Any, index: Any) -> Any:
    address, left = locate(context, builder, source, given, index)
    if CHECKS_BOUNDS:
        with builder.if_then(builder.icmp_signed("<", left, left.type(LANES))):
            context.call_conv.return_user_exc(builder, IndexError, ("lanes are out of bounds",))
    vector = context.get_value_type(VectorType(given.dtype))
    return builder.bitcast(address, vector.as_pointer())


@intrinsic
def load(typing: Any, source: Any, index: Any) -> Any:
    """The numbers of a contiguous array or pointer, from a flat index on."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, values[0], source, values[1]), align=4)

    return VectorType(source.dtype)(source, types.intp), emit


@intrinsic
def store(typing: Any, target: Any, index: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, values[0], target, values[1]), align=4)

    return types.void(target, types.intp, VectorType(target.dtype)), emit


def _element(like: Any) -> Any:
    return like.element if isinstance(like, VectorType) else like.dtype


@intrinsic
def cast(typing: Any, value: Any, like: Any) -> Any:
    """A number or vector as a vector with the precision of an array, pointer or vector."""
    vector = VectorType(_element(like))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if not isinstance(value, VectorType) or value == vector:
            return _spread(context, builder, values[0], value, vector)
        convert = builder.fpext if vector.element == types.float64 else builder.fptrunc
        return convert(values[0], context.get_value_type(vector))

    return vector(value, like), emit


@intrinsic
def is_double(typing: Any, like: Any) -> Any:
    """A constant, so the branch that is not taken costs nothing."""
    double = _element(like) == types.float64
    return types.boolean(like), lambda *_: ir.IntType(1)(double)


@intrinsic
def flags(typing: Any, bits: Any) -> Any:
    """A mask from the bits of a 16-bit integer, lowest first."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(values[0], context.get_value_type(_MASK))

    return _MASK(types.uint16), emit


@intrinsic
def anywhere(typing: Any, mask: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.is_true(builder, builder.bitcast(values[0], ir.IntType(LANES)))

    return types.boolean(mask), emit


@intrinsic
def where(typing: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    vector = chosen if isinstance(chosen, VectorType) else otherwise

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sides = zip(values[1:], signature.args[1:], strict=True)
        return builder.select(values[0], *(_spread(context, builder, *s, vector) for s in sides))

    return vector(mask, chosen, otherwise), emit


@intrinsic
def total(typing: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        zero = values[0].type.element(-0.0)
        return _llvm(builder, "vector.reduce.fadd", zero.type, zero, *values, fastmath=["reassoc"])

    return lanes.element(lanes), emit


@intrinsic
def largest(typing: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _llvm(builder, "vector.reduce.fmax", values[0].type.element, *values)

    return lanes.element(lanes), emit


@intrinsic
def four_totals(typing: Any, first: Any, second: Any, third: Any, fourth: Any) -> Any:
    """The totals of four vectors, repeated four times over. It costs little more than one."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def folded(left: Any, right: Any, bit: int) -> Any:
            """Lanes that differ in ``bit`` are added: left's where it is clear, else right's."""
            own = [lane + LANES * bool(lane & bit) for lane in range(LANES)]
            indices = ir.VectorType(cgutils.int32_t, LANES)
            sides = (indices(own), indices([lane ^ bit for lane in own]))
            return builder.fadd(*(builder.shuffle_vector(left, right, side) for side in sides))

        sums = folded(folded(values[0], values[1], 1), folded(values[2], values[3], 1), 2)
        sums = folded(sums, sums, 4)
        return folded(sums, sums, 8)

    return first(first, first, first, first), emit


def _elementwise(name: str) -> Any:
    def apply(typing: Any, lanes: Any) -> Any:
        return lanes(lanes), lambda _, builder, __, x: _llvm(builder, name, x[0].type, x[0])

    return intrinsic(apply)


absolute = _elementwise("fabs")
nearest = _elementwise("rint")
root = _elementwise("sqrt")


@intrinsic
def polynomial(typing: Any, lanes: Any, coefficients: Any) -> Any:
    """Horner's rule for a tuple of coefficients, highest power first."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        numbers = cgutils.unpack_tuple(builder, values[1])
        result, *rest = (_spread(context, builder, c, types.float64, lanes) for c in numbers)
        for coefficient in rest:
            result = _llvm(builder, "fmuladd", result.type, result, values[0], coefficient)
        return result

    return lanes(lanes, coefficients), emit


def _layout(lanes: VectorType) -> tuple[Any, Any, Any]:
    """The integer vector as wide as ``lanes``, its count of mantissa bits and its exponent bias."""
    width, mantissa, bias = (64, 52, 1023) if lanes.element == types.float64 else (32, 23, 127)
    integers = ir.VectorType(ir.IntType(width), LANES)
    return integers, integers([mantissa] * LANES), integers([bias] * LANES)


@intrinsic
def power_of_two(typing: Any, whole: Any) -> Any:
    """Two to the power of whole numbers within the exponent's range."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        integers, mantissa, _ = _layout(whole)
        # Adding a large constant leaves the whole number in the low bits of the mantissa.
        large = 2.0**52 + 1023 if whole.element == types.float64 else 2.0**23 + 127
        shifted = builder.fadd(values[0], values[0].type([large] * LANES))
        bits = builder.shl(builder.bitcast(shifted, integers), mantissa)
        return builder.bitcast(bits, values[0].type)

    return whole(whole), emit


@intrinsic
def exponent(typing: Any, positive: Any) -> Any:
    """The whole part of the binary logarithm."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        integers, mantissa, bias = _layout(positive)
        biased = builder.lshr(builder.bitcast(values[0], integers), mantissa)
        return builder.sitofp(builder.sub(biased, bias), values[0].type)

    return positive(positive), emit
