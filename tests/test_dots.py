"""The networks' inner loop gives the same sums in every instruction set."""

import ctypes

import llvmlite.binding as llvm
import numpy as np
import pytest
from llvmlite import ir

from gputext.backends.columns import MOST_HALF, half_sums
from gputext.backends.numpy.dots import dots

SETS = {
    "plain": ([], 8),
    "avx2": (["+avx2"], 8),
    "avxvnni": (["+avx2", "+avxvnni"], 8),
    "avx512": (["+avx2", "+avx512bw"], 16),
    "avx512vnni": (["+avx2", "+avx512bw", "+avx512vnni"], 16),
}


def compiled(features, count, triple):
    """A function that adds to some sums, from 16 values and their weights; and its target."""
    module, pointer = ir.Module(), ir.IntType(8).as_pointer()
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), [pointer] * 3), "add")
    builder = ir.IRBuilder(function.append_basic_block())
    sums, values, weights = (
        builder.bitcast(argument, ir.VectorType(ir.IntType(bits), lanes).as_pointer())
        for argument, bits, lanes in zip(
            function.args, (32, 8, 8), (count, 4, 4 * count), strict=True
        )
    )
    fours = (
        [builder.load(builder.gep(first, [ir.IntType(32)(at)]), align=1) for at in range(4)]
        for first in (values, weights)
    )
    builder.store(dots(builder, features, builder.load(sums, align=1), *fours), sums, align=1)
    builder.ret_void()
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple(triple).create_target_machine(features=",".join(features))
    return llvm.parse_assembly(str(module)), machine


@pytest.mark.parametrize("name", SETS)
def test_an_instruction_set_gives_the_plain_sums(name):
    features, count = SETS[name]
    if not all(llvm.get_host_cpu_features().get(each[1:]) for each in features):
        pytest.skip(f"this CPU lacks {name}")
    engine = llvm.create_mcjit_compiler(*compiled(features, count, llvm.get_process_triple()))
    engine.finalize_object()
    add = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 3)(engine.get_function_address("add"))
    rng = np.random.default_rng(0)
    weights = rng.integers(-32, 33, (4, count, 4), np.int8)
    weights[:, :2] = 0
    weights[:2, 0], weights[2:, 1] = [127, 2, 127, 2], [-127, -2, -127, -2]
    assert half_sums(weights.astype(int)).max() == MOST_HALF
    for values in [*rng.integers(0, 128, (50, 4, 4), np.int8), np.full((4, 4), 127, np.int8)]:
        sums = np.arange(count, dtype=np.int32)
        add(sums.ctypes.data, values.ctypes.data, weights.ctypes.data)
        wanted = np.arange(count) + np.einsum("fok,fk->o", weights, values, dtype=int)
        assert sums.tolist() == wanted.tolist()


def test_arm_gets_its_dot_products():
    module, machine = compiled(["+neon", "+dotprod"], 8, "aarch64-unknown-linux-gnu")
    assembly = machine.emit_assembly(module)
    assert assembly.count("sdot") == 8
    assert "mul" not in assembly
