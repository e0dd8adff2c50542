"""Writes LLVM's code for what kernels do most, in far fewer instructions than numba would.

LLVM would reduce both to the same, but the time to write, parse and optimise goes by their number.
"""

import operator
from collections import Counter
from typing import Any

from numba import types
from numba.core import cgutils, ir, lowering
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.callconv import RETCODE_OK

_DATA, _SHAPE, _STRIDES = 4, 5, 6  # their places in numba's array


class Lower(lowering.Lower):  # type: ignore[misc]
    """For code that counts no references. Leaves to numba what it has no shorter form for."""

    def _find_singly_assigned_variable(self) -> None:
        self._blk_local_varmap: dict[str, Any] = {}

    def lower_function_body(self) -> Any:
        for label in self.blocks:
            self.blkmap[label] = self.function.append_basic_block(f"B{label}")
        self.pre_lower()
        entry = self.builder.basic_block
        # With nothing to release, a variable that is set once needs no place in memory.
        blocks = self.func_ir.blocks
        assignments = Counter(
            each.target.name for block in blocks.values() for each in block.find_insts(ir.Assign)
        )
        self._singly_assigned_vars = {name for name, count in assignments.items() if count == 1}
        flow = compute_cfg_from_blocks(blocks)
        for label in flow.topo_order() + sorted(flow.dead_nodes()):
            self.builder.position_at_end(self.blkmap[label])
            for instruction in self.blocks[label].body:
                self.loc = instruction.loc
                self.lower_inst(instruction)
        self.post_lower()
        self.metadata["may_raise"] = any(
            block.terminator.opname == "ret" and block.terminator.return_value is not RETCODE_OK
            for block in self.function.blocks
            if block.terminator
        )
        return entry

    def lower_binop(self, result: Any, expression: Any, function: Any) -> Any:
        operands = expression.lhs, expression.rhs
        signature = self.fndesc.calltypes[expression]
        is_plain = all(isinstance(each, types.Number | types.Boolean) for each in signature.args)
        if function is operator.pow or not is_plain:  # a constant power has a form of its own
            return super().lower_binop(result, expression, function)
        values = list(map(self._cast_var, operands, signature.args))
        value = self.context.get_function(function, signature)(self.builder, values)
        return self.context.cast(self.builder, value, signature.return_type, result)

    def lower_expr(self, result: Any, expression: Any) -> Any:
        if expression.op == "getattr" and isinstance(result, types.NestedArray):
            owner = self.typeof(expression.value.name)
            if isinstance(owner, types.Record) and owner.typeof(expression.attr) == result:
                record = self.loadvar(expression.value.name)
                return self._array_in(record, owner.offset(expression.attr), result)
        return super().lower_expr(result, expression)

    def lower_getitem(self, result: Any, expression: Any, array: Any, at: Any, typed: Any) -> Any:
        if (item := self._item(array, at, typed)) is None:
            return super().lower_getitem(result, expression, array, at, typed)
        from numba.np.arrayobj import load_item  # slow, and only compiling needs it

        value = load_item(self.context, self.builder, typed.args[0], item)
        return self.context.cast(self.builder, value, typed.return_type, result)

    def _array_in(self, record: Any, offset: int, kind: Any) -> Any:
        """A record's field that is an array, of which all but the address is constant."""
        item = self.context.get_data_type(kind.dtype)
        sizes = kind.nitems, self.context.get_abi_sizeof(item)
        array = self.context.get_value_type(kind)(
            [None, None, *sizes, None, list(kind.shape), list(kind.strides)]
        )
        data = cgutils.get_record_member(self.builder, record, offset, item)
        return self.builder.insert_value(array, data, _DATA)

    def _item(self, array: Any, at: Any, typed: Any) -> Any:
        """The address of an array's item, if whole numbers pick a single one."""
        kind, index = typed.args[:2]
        parts = index.types if isinstance(index, types.BaseTuple) else [index]
        is_array = isinstance(kind, types.Array) and self.typeof(array.name) == kind
        if not is_array or [*parts] != [types.intp] * kind.ndim or self.context.enable_boundscheck:
            return None
        builder, value, place = self.builder, self.loadvar(array.name), self._cast_var(at, index)
        if isinstance(kind, types.NestedArray):
            shape, strides = (list(map(cgutils.intp_t, n)) for n in (kind.shape, kind.strides))
        else:
            shape = [builder.extract_value(value, [_SHAPE, n]) for n in range(kind.ndim)]
            axes = range(0 if kind.layout == "C" else kind.ndim)
            strides = [builder.extract_value(value, [_STRIDES, n]) for n in axes]
        places = [place] if index == types.intp else cgutils.unpack_tuple(builder, place)
        data = builder.extract_value(value, _DATA)
        return cgutils.get_item_pointer2(
            self.context, builder, data, shape, strides, kind.layout, places, wraparound=True
        )


def call_step(context: Any, builder: Any, step: Any, signature: Any, values: Any) -> Any:
    """Call a step, and look for an exception only if it can raise one."""
    kind = signature.return_type
    if isinstance(kind, types.Optional):
        return context.call_internal(builder, step.fndesc, signature, values)
    convention = context.call_conv
    function = builder.module.globals.get(step.fndesc.mangled_name)
    function = function or context.declare_function(builder.module, step.fndesc)
    with builder.goto_entry_block():
        result = builder.alloca(convention.get_return_type(kind).pointee)
    exception = convention._get_excinfo_argument(builder.function)
    arguments = context.get_arg_packer(signature.args).as_arguments(builder, values)
    status = builder.call(function, [result, exception, *arguments])
    if step.metadata["may_raise"]:
        with cgutils.if_unlikely(builder, builder.icmp_signed("!=", status, RETCODE_OK)):
            builder.ret(status)
    return context.get_returned_value(builder, kind, builder.load(result))
