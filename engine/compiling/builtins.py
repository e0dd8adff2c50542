"""Functions that become a few instructions in their caller, such as `min`, `max` and `int`.

numba would compile a whole function for each set of types.
"""

import operator
from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import ir
from numba.core.imputils import lower_builtin
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.cpython.builtins import do_minmax

Emit = Callable[[Any, Any, Any, Any], Any]  # takes the context, builder, signature and values


def instructions(function: Any, signature_for: Callable[..., Any], emit: Emit) -> Any:
    """Let kernels call a function, as what `emit` writes. `signature_for` takes the given types."""

    class Typing(AbstractTemplate):  # type: ignore[misc]
        key = staticmethod(function)

        def generic(self, args: tuple[Any, ...], _: Any) -> Any:
            return signature_for(*map(types.unliteral, args))

    infer_global(function, types.Function(Typing))
    lower_builtin(function, types.VarArg(types.Any))(emit)
    return function


def _are_numbers(*given: Any) -> bool:
    return all(isinstance(each, types.Number | types.Boolean) for each in given)


def _extreme(beats: Any) -> Any:
    def signature_for(*given: Any) -> Any:
        typing = cpu_target.typing_context
        return typing.unify_types(*given)(*given) if _are_numbers(*given) else None

    return instructions(
        lambda: None,
        signature_for,
        lambda context, builder, typed, values: do_minmax(
            context, builder, typed.args, values, beats
        ),
    )


def _int_signature(given: Any) -> Any:
    result = given if isinstance(given, types.Integer) else types.intp
    return result(given) if _are_numbers(given) else None


_EXTREMES = {min: _extreme(operator.lt), max: _extreme(operator.gt)}
_INT = instructions(
    lambda: None,
    _int_signature,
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
