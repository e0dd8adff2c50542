"""How every numba kernel is compiled: cached, free of the GIL, and without fastmath."""

import contextlib
import functools
import hashlib
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.runtime import rtsys

from gazecue.engine.compiling import steps

Function = TypeVar("Function", bound=Callable[..., Any])


def _describe_code(code: CodeType, names: set[str]) -> str:
    """What some code does, whatever its line numbers. Adds the names that it uses to `names`."""
    names.update(code.co_names)
    constants = [
        _describe_code(each, names) if isinstance(each, CodeType) else each
        for each in code.co_consts
    ]
    return repr((code.co_code, code.co_names, constants))


@functools.cache
def fingerprint(function: FunctionType) -> str:
    """A hash of a function, and of every function and constant that is compiled into it."""
    names: set[str] = set()
    code = _describe_code(function.__code__, names)

    def describe(value: Any) -> Any:
        value = getattr(value, "py_func", value)
        if isinstance(value, FunctionType) and value.__module__.startswith("numpy"):
            return value.__qualname__
        if isinstance(value, FunctionType):
            return "itself" if value is function else fingerprint(value)
        if isinstance(value, ModuleType):
            used = sorted(names & vars(value).keys())
            is_library = value.__name__.partition(".")[0] in ("math", "numpy", "numba")
            return value.__name__ if is_library else [describe(vars(value)[name]) for name in used]
        if isinstance(value, np.ndarray):
            return value.dtype, value.shape, value.tobytes()
        return getattr(value, "_fields", ()), value  # a named tuple's class shows no fields

    used = [function.__globals__[name] for name in sorted(names & function.__globals__.keys())]
    used += [cell.cell_contents for cell in function.__closure__ or ()]
    parts = code, function.__defaults__, [describe(value) for value in used]
    return hashlib.sha256(repr(parts).encode()).hexdigest()


class _Loader(CompileResultCacheImpl):  # type: ignore[misc]
    """numba's runtime is compiled at each start, so only a kernel that calls it waits for that."""

    def rebuild(self, context: Any, stored: Any) -> Any:
        machine_code = stored[0][2][0]
        if b"NRT_" in machine_code or b"nrt_" in machine_code:
            rtsys.initialize(context)
        return super().rebuild(context, stored)


class _Cache(FunctionCache):  # type: ignore[misc]
    """numba watches only a kernel's own file, so it would keep running a callee's old code."""

    _impl_class = _Loader

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return super()._index_key(signature, codegen), fingerprint(self._py_func)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first import all that it needs to compile, which takes a third of a second.
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


@contextlib.contextmanager
def on_cache_miss(action: Callable[[], object]) -> Iterator[None]:
    """Within the block, act before compiling each kernel that the cache could have held."""

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, compiling: Any) -> None:
            if isinstance(compiling.data["dispatcher"]._cache, _Cache):
                action()

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    compiled = numba.njit(
        nogil=True, error_model="numpy", no_cfunc_wrapper=True, pipeline_class=steps.KernelCompiler
    )(function)
    if compiled is not function:  # it is the same under NUMBA_DISABLE_JIT
        with contextlib.suppress(RuntimeError):  # no folder may be written: compile at each start
            compiled._cache = _Cache(function)
    return cast(Function, compiled)


def step(function: Function) -> Function:
    """Let kernels call a function, which may not allocate or return an array.

    Python callers get it uncompiled.
    """
    steps.register(function, inline=False)
    return function


def hot_step(function: Function) -> Function:
    """A step that runs for every sample, and is worth compiling again into each caller."""
    steps.register(function, inline=True)
    return function
