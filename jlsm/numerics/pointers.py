"""Pointers into arrays, and calls by address, which let the sampler use any family.

With bounds checks a pointer is a one-dimensional array, which knows how much room is left.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import intrinsic

from jlsm.numerics.compiling import CHECKS_BOUNDS

Pointer = Any


def pointer_type(element: types.Type) -> types.Type:
    return types.Array(element, 1, "C") if CHECKS_BOUNDS else types.CPointer(element)


def address_of(function: Any, *arguments: types.Type) -> int:
    """Compile an ``addressable`` function for these types. The address holds in this process."""
    with global_compiler_lock:
        function.compile(arguments)
        result = function.overloads[arguments]
        return result.library.get_pointer_to_function(result.fndesc.llvm_cfunc_wrapper_name)


def locate(context: Any, builder: Any, source: Any, given: Any, index: Any) -> tuple[Any, Any]:
    """The address of a flat index in an array or pointer, and the count from there on, if known."""
    if not isinstance(given, types.Array):
        return builder.gep(source, [index]), None
    array = context.make_array(given)(context, builder, source)
    before_start = cgutils.is_neg_int(builder, index)
    left = builder.select(before_start, index.type(0), builder.sub(array.nitems, index))
    return builder.gep(array.data, [index]), left


def _as_pointer(context: Any, builder: Any, element: Any, address: Any, left: Any) -> Any:
    if not CHECKS_BOUNDS:
        return address
    array = context.make_array(pointer_type(element))(context, builder)
    size = left.type(element.bitwidth // 8)
    places = {"data": address, "shape": [left], "strides": [size], "itemsize": size}
    context.populate_array(array, **places, meminfo=None)
    return array._getvalue()


@intrinsic
def pointer(typing: Any, source: Any, index: Any) -> Any:
    """The place of a flat index in a contiguous array, or that far beyond another pointer."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place = locate(context, builder, values[0], source, values[1])
        return _as_pointer(context, builder, source.dtype, *place)

    return pointer_type(source.dtype)(source, types.intp), emit


@intrinsic(prefer_literal=True)
def stack(typing: Any, count: Any, like: Any) -> Any:
    """Room on the stack for a constant count of numbers, of an array's or pointer's type."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        size = cgutils.intp_t(count.literal_value)
        with builder.goto_entry_block():
            room = builder.alloca(context.get_value_type(like.dtype), size)
        room.align = 64
        return _as_pointer(context, builder, like.dtype, room, size)

    return pointer_type(like.dtype)(count, like), emit


def _caller(result: types.Type) -> Any:
    def call(typing: Any, address: Any, arguments: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            given = [builder.extract_value(values[1], index) for index in range(len(arguments))]
            function = ir.FunctionType(context.get_value_type(result), [x.type for x in given])
            return builder.call(builder.inttoptr(values[0], function.as_pointer()), given)

        return result(types.intp, arguments), emit

    return intrinsic(call)


# Each takes an address and a tuple of arguments. The function must return a float64, or nothing.
call, perform = _caller(types.float64), _caller(types.none)
