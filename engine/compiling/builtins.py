"""`min`, `max` and `int` as a few instructions. numba compiles a function for each set of types."""

import operator
from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import ir
from numba.core.imputils import lower_builtin
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.cpython.builtins import do_minmax


def _direct(name: str, result_of: Callable[..., Any], emit: Callable[..., Any]) -> Any:
    def function() -> None: ...

    class Typing(AbstractTemplate):  # type: ignore[misc]
        key = staticmethod(function)

        def generic(self, args: tuple[Any, ...], _: Any) -> Any:
            given = [types.unliteral(each) for each in args]
            is_plain = all(isinstance(each, types.Number | types.Boolean) for each in given)
            return result_of(self.context, *given)(*given) if is_plain else None

    function.__name__ = function.__qualname__ = name
    infer_global(function, types.Function(Typing))
    lower_builtin(function, types.VarArg(types.Any))(emit)
    return function


def _extreme(name: str, beats: Any) -> Any:
    return _direct(
        name,
        lambda typing, *given: typing.unify_types(*given),
        lambda context, builder, typed, values: do_minmax(
            context, builder, typed.args, values, beats
        ),
    )


_EXTREMES = {min: _extreme("min", operator.lt), max: _extreme("max", operator.gt)}
_INT = _direct(
    "int",
    lambda _, given: given if isinstance(given, types.Integer) else types.intp,
    lambda context, builder, typed, values: context.cast(
        builder, *values, *typed.args, typed.return_type
    ),
)


def use_direct_builtins(code: Any) -> None:
    for block in code.blocks.values():
        for call in block.find_exprs("call"):
            callee, *others = code._definitions[call.func.name]
            if others or not isinstance(callee, ir.Global) or not call.func.is_temp:
                continue
            if callee.value is int and len(call.args) == 1:
                callee.value = _INT
            elif (callee.value is min or callee.value is max) and len(call.args) > 1:
                callee.value = _EXTREMES[callee.value]
