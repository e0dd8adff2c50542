"""Compiles the steps that kernels call, at a fraction of numba's usual cost.

Left to itself, numba turns each step into optimised machine code, with all that it calls, and does
so again in every caller. Here a step is only translated, and optimised as part of its kernel.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from llvmlite import binding
from numba import typeof, types
from numba.core import compiler
from numba.core.codegen import JITCodeLibrary
from numba.core.imputils import impl_ret_borrowed, lower_builtin
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global


class _StepLibrary(JITCodeLibrary):  # type: ignore[misc]
    """A step's code, which stays as it was translated until a kernel takes it in."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalized = True


class _KernelLibrary(JITCodeLibrary):  # type: ignore[misc]
    """A kernel's code, with one private copy of each step that it reaches."""

    _optimize_functions = _StepLibrary._optimize_functions

    def finalize(self) -> None:
        waiting, seen, names = self._linking_libraries, set(), []
        self._linking_libraries: list[Any] = []
        while waiting:
            library = waiting.pop()
            if isinstance(library, _KernelLibrary):
                raise TypeError(f"{self.name} calls the kernel {library.name}; make that a step")
            if not isinstance(library, _StepLibrary):
                self._linking_libraries.append(library)
            elif library not in seen:
                seen.add(library)
                waiting += library._linking_libraries
                names.append(library.function_name)
                self._final_module.link_in(library._final_module, preserve=True)
        for name in names:
            self.get_function(name).linkage = "internal"
        super().finalize()

    def _get_module_for_linking(self) -> Any:
        """Only the functions' names, as no kernel calls another. Each start has to parse this."""
        names = [each.name for each in self._final_module.functions if not each.is_declaration]
        return binding.parse_assembly("".join(f'define void @"{n}"() {{ret void}}' for n in names))


class KernelCompiler(compiler.Compiler):  # type: ignore[misc]
    """numba's own compiler, for a function that calls steps."""

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _KernelLibrary(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


@functools.cache
def _translated(function: Callable[..., Any], arguments: tuple[Any, ...], inline: bool) -> Any:
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.error_model, flags.forceinline = "numpy", inline
    flags.nrt = False  # steps borrow their arrays, so they need not count references
    typing, target = cpu_target.typing_context, cpu_target.target_context
    library = _StepLibrary(target.codegen(), function.__qualname__)
    step = compiler.compile_extra(typing, target, function, arguments, None, flags, {}, library)
    library.function_name = step.fndesc.llvm_func_name
    return step


def register(function: Callable[..., Any], inline: bool) -> None:
    """Let compiled code call a function, which is translated once for each set of types."""

    class Typing(AbstractTemplate):  # type: ignore[misc]
        key = staticmethod(function)

        def generic(self, args: tuple[Any, ...], kws: dict[str, Any]) -> Any:
            parameters = inspect.signature(function)
            given = parameters.bind(*args, **kws).arguments
            arguments = tuple(
                types.unliteral(given[name]) if name in given else typeof(parameter.default)
                for name, parameter in parameters.parameters.items()
            )
            return _translated(function, arguments, inline).signature.replace(pysig=parameters)

    def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        step = _translated(function, signature.args, inline)
        context.add_linking_libs([step.library])
        result = context.call_internal(builder, step.fndesc, signature, values)
        return impl_ret_borrowed(context, builder, signature.return_type, result)

    infer_global(function, types.Function(Typing))
    lower_builtin(function, types.VarArg(types.Any))(call)
