"""What a tree's search needs and numba lacks: addresses, a stack and vector instructions.

By address, one table can point into many shared meshes. Whoever stores an address keeps its array
alive. Each function also runs as plain Python.
"""

import ctypes
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from gazecue.engine.compiling.builtins import instructions

STACK_DEPTH = 512
WIDTH = 8  # how many boxes are tested at once
_ANY_LENGTH = 2**28


def floats_at(address: float) -> Any:
    """The float32 numbers that begin at an address."""
    return (ctypes.c_float * _ANY_LENGTH).from_address(int(address))


def integers_at(address: float) -> Any:
    """The int32 numbers that begin at an address."""
    return (ctypes.c_int32 * _ANY_LENGTH).from_address(int(address))


def new_stack() -> Any:
    """Room for `STACK_DEPTH` numbers until the caller returns, with nothing allocated."""
    return [0.0] * STACK_DEPTH


def lowest_bit(bits: int) -> int:
    return (bits & -bits).bit_length() - 1


def boxes_entered(words: Any, at: int, slabs: Any, limit: float, entries: Any) -> int:
    """A bit for each of a node's boxes that a ray enters by `limit`; `entries` gets where."""
    entered = 0
    for box in range(WIDTH):
        entry, leave = 0.0, limit
        for near, far, near_origin, far_origin, per_step in slabs:
            entry = max(entry, (words[at + near + box] - near_origin) * per_step)
            leave = min(leave, (words[at + far + box] - far_origin) * per_step)
        entries[box], entered = entry, entered | (entry <= leave) << box
    return entered


def _emit_boxes_entered(_: Any, builder: Any, __: Any, values: Any) -> Any:
    singles, doubles = (ir.VectorType(kind, WIDTH) for kind in (ir.FloatType(), ir.DoubleType()))
    all_first = ir.Constant(ir.VectorType(ir.IntType(32), WIDTH), None)
    words, at, slabs, limit, entries = values

    def spread(number: Any) -> Any:
        single = builder.fptrunc(number, ir.FloatType())
        lanes = builder.insert_element(singles(None), single, ir.IntType(32)(0))
        return builder.shuffle_vector(lanes, lanes, all_first)

    def distances(row: Any, origin: Any, per_step: Any) -> Any:
        address = builder.gep(words, [builder.add(at, row)])
        sides = builder.load(builder.bitcast(address, singles.as_pointer()), align=4)
        return builder.fmul(builder.fsub(sides, spread(origin)), spread(per_step))

    entry, leave = singles(None), spread(limit)
    for slab in cgutils.unpack_tuple(builder, slabs, 3):
        near, far, near_origin, far_origin, per_step = cgutils.unpack_tuple(builder, slab, 5)
        a, b = distances(near, near_origin, per_step), distances(far, far_origin, per_step)
        entry = builder.select(builder.fcmp_ordered(">", a, entry), a, entry)
        leave = builder.select(builder.fcmp_ordered("<", b, leave), b, leave)
    builder.store(builder.fpext(entry, doubles), builder.bitcast(entries, doubles.as_pointer()), 8)
    bits = builder.bitcast(builder.fcmp_ordered("<=", entry, leave), ir.IntType(WIDTH))
    return builder.zext(bits, ir.IntType(64))


def _emit_pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.inttoptr(values[0], context.get_value_type(signature.return_type))


instructions(floats_at, lambda _: types.CPointer(types.float32)(types.int64), _emit_pointer)
instructions(integers_at, lambda _: types.CPointer(types.int32)(types.int64), _emit_pointer)
instructions(
    new_stack,
    types.CPointer(types.float64),
    lambda _, builder, *__: cgutils.alloca_once(builder, ir.DoubleType(), STACK_DEPTH),
)
instructions(
    lowest_bit,
    lambda bits: bits(bits),
    lambda _, builder, __, values: builder.cttz(values[0], cgutils.false_bit),
)
instructions(
    boxes_entered,
    lambda words, _, slabs, __, to: types.int64(words, types.int64, slabs, types.float64, to),
    _emit_boxes_entered,
)
