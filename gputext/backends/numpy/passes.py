"""Numba's compiler, cut down to what the loops need, since a new machine waits for it.

Numba would optimise each helper and make machine code of it, and again for each function that it
is inlined into. Here that is done only for a whole kernel.
"""

import copy
import functools
from typing import Any

from numba._dynfunc import make_function
from numba.core import codegen, compiler, compiler_machinery, typed_passes, untyped_passes

from gputext.backends.numpy.lowering import Lower


class _Kernel(codegen.JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        pass

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.name.startswith("_ZN7cpython"):  # it only unpacks Python's arguments
                function.add_function_attribute("noinline")
                function.add_function_attribute("optnone")
        for _ in range(2):  # after only one round, some loops are a fifth slower
            passes, builder = self._codegen._module_pass_manager()
            passes.run(self._final_module, builder)


class _Helper(_Kernel):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):
    _name = "gputext_lowering"
    lowering_class = Lower

    def run_pass(self, state: Any) -> bool:
        is_helper = state.flags.no_compile = state.flags.no_cpython_wrapper
        library = _Helper if is_helper else _Kernel
        state.library = library(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        super().run_pass(state)
        if is_helper:
            # Callers look a function up by its entry point, even if it leads nowhere.
            lowered, module = state.cr, state.cr.fndesc.lookup_module()
            entry = make_function(module, "", "", 0, lowered.env, ())
            state.targetctx.insert_user_function(entry, lowered.fndesc, [state.library])
            state["cr"] = lowered._replace(cfunc=entry)
        return True


# Those left out serve closures, `with`, `literally`, branches on types, and sums of whole arrays.
_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    untyped_passes.GenericRewrites,
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    typed_passes.InlineOverloads,
    typed_passes.IRLegalization,
    _Lowering,
    typed_passes.NoPythonBackend,
)


class Pipeline(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        self.state.typingctx = _remembering(self.state.typingctx)
        return [_manager()]


@functools.cache
def _remembering(context: Any) -> Any:
    """Numba searches all its overloads for the type of each `a + b`, in each round of typing."""
    own = copy.copy(context)
    known: dict[Any, Any] = {}

    def resolve(function: Any, args: Any, keywords: Any) -> Any:
        key = function, tuple(args), tuple(dict(keywords).items())
        if key not in known:
            known[key] = context.resolve_function_type(function, args, keywords)
        return known[key]

    own.resolve_function_type = resolve
    return own


@functools.cache
def _manager() -> Any:
    manager = compiler_machinery.PassManager("nopython")
    for each in _PASSES:
        manager.add_pass(each, each.name())
    manager.finalize()
    return manager
