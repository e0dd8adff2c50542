"""Spares numba work that cannot change a kernel's code, while one of ours compiles.

numba compiles one function at a time, so a user's own functions never meet these changes.
"""

import contextlib
import gc
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

from numba import types
from numba.core import errors, ir, postproc, transforms, typeinfer

_call_type = types.Function.get_call_type
_post_process = postproc.PostProcessor.run
_signatures: dict[Any, Any] = {}
_NOTHING = contextlib.nullcontext()
_PLAIN = SimpleNamespace(code=str, errmsg=str, filename=str, indicate=str, highlight=str, reset=str)


def _remembered_call_type(function: Any, context: Any, args: Any, kws: Any) -> Any:
    """numba would try each form of `+` again at each addition, in each round of inference."""
    if kws:
        return _call_type(function, context, args, kws)
    key = function, tuple(args)
    if (signature := _signatures.get(key)) is None:
        signature = _call_type(function, context, args, kws)
        # An overload is compiled with its caller's flags, so only numba knows when it is the same.
        if function.get_impl_key(signature) is function.typing_key:
            _signatures[key] = signature
    return signature


def _variables(instruction: Any, value: Any) -> list[Any]:
    """`Inst._rec_list_vars`, without a call and four tests for each name and place."""
    found = []
    for each in value.values() if isinstance(value, dict) else value:
        kind = type(each)
        if kind is ir.Var:
            found.append(each)
        elif kind is str or kind is ir.Loc:
            continue
        elif isinstance(each, ir.Inst):
            found += each.list_vars()
        elif isinstance(each, list | tuple | dict):
            found += _variables(instruction, each)
    return found


def _post_process_lazily(processor: Any, emit_dels: bool = False, **options: Any) -> None:
    """Most passes end by finding every variable's lifetime, which only the last one needs."""
    if emit_dels or processor.func_ir.is_generator:
        _post_process(processor, emit_dels, **options)
    else:
        processor.func_ir.blocks = transforms.canonicalize_cfg(processor.func_ir.blocks)
        processor.func_ir.variable_lifetime = postproc.VariableLifetime(processor.func_ir.blocks)
        processor.func_ir.generator_info = None


_REPLACEMENTS = (
    (types.Function, "get_call_type", _remembered_call_type),
    (ir.Inst, "_rec_list_vars", _variables),
    (postproc.PostProcessor, "run", _post_process_lazily),
    # These prepare the words of errors, most of which numba then catches itself.
    (types.functions, "_termcolor", _PLAIN),
    (errors.WarningsFixer, "catch_warnings", lambda *_, **__: _NOTHING),  # type: ignore[attr-defined]
    (typeinfer, "new_error_context", lambda *_, **__: _NOTHING),
)


@contextlib.contextmanager
def without_collecting() -> Iterator[None]:
    """Compiling makes millions of objects, which the collector would go through again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextlib.contextmanager
def shortcuts() -> Iterator[None]:
    with without_collecting(), contextlib.ExitStack() as undo:
        for owner, name, replacement in _REPLACEMENTS:
            undo.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, replacement)
        yield
