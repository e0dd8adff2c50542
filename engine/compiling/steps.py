"""Compiles the steps that kernels call, at a fraction of numba's usual cost.

Left to itself, numba turns each step into optimised machine code, with all that it calls, and does
so again in every caller. Here a step is only translated, and optimised as part of its kernel.
"""

import contextlib
import functools
import inspect
from collections.abc import Callable
from typing import Any

from llvmlite import binding
from numba import typeof, types
from numba.core import compiler
from numba.core.codegen import JITCodeLibrary
from numba.core.errors import NumbaError
from numba.core.imputils import impl_ret_borrowed, lower_builtin
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global

from gazecue.engine.compiling.lowering import call_step
from gazecue.engine.compiling.passes import Compiler
from gazecue.engine.compiling.shortcuts import shortcuts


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


class _BorrowingLibrary(_KernelLibrary):
    """The code of a kernel that allocates nothing, and so counts no references."""

    def _optimize_final_module(self) -> None:
        """numba would optimise twice, to prune the counting of references in between."""
        # Higher levels take twice as long, and their kernels are no faster.
        options = binding.create_pipeline_tuning_options(speed_level=1)
        options.loop_vectorization, options.slp_vectorization = True, False
        builder = binding.create_pass_builder(self._codegen._tm, options)
        builder.getModulePassManager().run(self._final_module, builder)


class KernelCompiler:
    """Compiles a kernel as briefly as a step, unless it needs more of numba, as to allocate."""

    def __init__(self, typing: Any, target: Any, _: None, *signature_and_options: Any) -> None:
        self._contexts, self._rest = (typing, target), signature_and_options

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        arguments, result, flags, local_types = self._rest

        def compile_by(pipeline: Any, library_class: Any, flags: Any) -> Any:
            library = library_class(self._contexts[1].codegen(), function.__qualname__)
            library.enable_object_caching()
            options = library, arguments, result, flags, local_types
            return pipeline(*self._contexts, *options).compile_extra(function)

        borrowing = flags.copy()
        borrowing.nrt = False
        with shortcuts():
            with contextlib.suppress(NumbaError):  # numba's own passes also word errors better
                return compile_by(Compiler, _BorrowingLibrary, borrowing)
            return compile_by(compiler.Compiler, _KernelLibrary, flags)


@functools.cache
def _translated(function: Callable[..., Any], arguments: tuple[Any, ...], inline: bool) -> Any:
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.error_model, flags.forceinline = "numpy", inline
    flags.nrt = False  # steps borrow their arrays, so they need not count references
    typing, target = cpu_target.typing_context, cpu_target.target_context
    library = _StepLibrary(target.codegen(), function.__qualname__)
    step = Compiler(typing, target, library, arguments, None, flags, {}).compile_extra(function)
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
        result = call_step(context, builder, step, signature, values)
        return impl_ret_borrowed(context, builder, signature.return_type, result)

    infer_global(function, types.Function(Typing))
    lower_builtin(function, types.VarArg(types.Any))(call)
