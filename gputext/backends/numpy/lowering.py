"""Two changes to Numba's pipeline, which suit short loops over rows and runs.

An index is never negative, as on the GPU, so none is tested for that. And LLVM makes no vectors of
its own: it would turn a walk through trees into slow gathers. Loops on pixels use `vectors`.
"""

from typing import Any

from numba import types
from numba.core import compiler, compiler_machinery, lowering, typed_passes


def _unsigned(index: Any) -> Any:
    if isinstance(index, types.Tuple | types.UniTuple):
        return types.BaseTuple.from_types([_unsigned(each) for each in index])
    return types.uintp if isinstance(index, types.Integer) else index


def _with_unsigned_index(signature: Any) -> Any:
    target, index, *value = signature.args
    if not isinstance(target, types.Array):
        return signature
    return signature.replace(args=(target, _unsigned(index), *value))


class _Lower(lowering.Lower):
    def pre_lower(self) -> None:
        super().pre_lower()
        self.function.attributes.add("noimplicitfloat")  # despite its name, this stops vectorising

    def lower_getitem(self, kind: Any, expr: Any, target: Any, index: Any, signature: Any) -> Any:
        return super().lower_getitem(kind, expr, target, index, _with_unsigned_index(signature))

    def lower_setitem(self, target: Any, index: Any, value: Any, signature: Any) -> Any:
        return super().lower_setitem(target, index, value, _with_unsigned_index(signature))


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):
    _name = "gputext_lowering"
    lowering_class = _Lower


class Pipeline(compiler.Compiler):
    def define_pipelines(self) -> list[Any]:
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [
            (_Lowering if stage is typed_passes.NativeLowering else stage, description)
            for stage, description in pipeline.passes
        ]
        pipeline.finalize()
        return [pipeline]
