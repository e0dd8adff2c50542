"""The few of numba's passes that kernels and steps need.

Those left out serve closures, `with`, `is None`, inlined overloads and whole arrays.
"""

from typing import Any

from numba.core import compiler, typed_passes, untyped_passes
from numba.core.targetconfig import ConfigStack

from gazecue.engine.compiling.builtins import use_direct_builtins
from gazecue.engine.compiling.lowering import Lower


class _Translate(untyped_passes.TranslateByteCode):  # type: ignore[misc]
    def run_pass(self, state: Any) -> None:
        super().run_pass(state)
        use_direct_builtins(state.func_ir)


class _Lowering(typed_passes.NativeLowering):  # type: ignore[misc]
    lowering_class = Lower


class Compiler(compiler.CompilerBase):  # type: ignore[misc]
    """Runs those passes, without numba's checks and timers between them."""

    def _compile_core(self) -> Any:
        state = self.state
        passes = [
            _Translate,
            untyped_passes.FixupArgs,
            untyped_passes.IRProcessing,
            untyped_passes.GenericRewrites,
            untyped_passes.ReconstructSSA,
            typed_passes.NopythonTypeInference,
            typed_passes.PreLowerStripPhis,
            _Lowering,
            typed_passes.NoPythonBackend,
        ]
        with ConfigStack().enter(state.flags.copy()):
            for each in passes:
                each().run_pass(state)
        state.pipeline = None
        return state.cr
